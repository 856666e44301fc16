#pragma once

#include <string>
#include <string_view>

namespace firstk {

/// Follows a file piece by piece, and throws InputError as soon as it is text with a line that is
/// too long. So an endless line costs neither memory nor time.
class LineWatch {
 public:
  static constexpr std::size_t longest_line = 32'000'000;

  explicit LineWatch(std::string name) : name_(std::move(name)) {}

  /// Each piece must be shorter than a line may be.
  void operator()(std::string_view piece);

 private:
  std::string name_;
  std::string start_;
  std::size_t line_start_ = 0;
  std::size_t size_ = 0;
};

}  // namespace firstk
