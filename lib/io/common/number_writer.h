#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <vector>

#include "lib/io/common/output_file.h"

namespace firstk {

/// Buffers numbers as text.
class NumberWriter {
 public:
  /// Whether a floating-point number that is whole is written as 2 or as 2.0.
  enum class Point : std::uint8_t { where_needed, always };

  explicit NumberWriter(OutputFile& file) : file_(&file), buffer_(std::size_t{1} << 18U) {}

  /// Writes the fewest digits that read back as the same number.
  template <class T>
  void put(T number, char separator, Point point = Point::where_needed) {
    constexpr std::size_t longest_number = 32;
    if (buffer_.size() - used_ <= longest_number) flush();
    // Readers parse into float64, where a float32's own shortest digits mean another number.
    using Wide = std::conditional_t<std::is_same_v<T, float>, double, T>;
    char* first = &buffer_[used_];
    char* last = std::to_chars(first, first + longest_number, static_cast<Wide>(number)).ptr;
    if (std::is_floating_point_v<T> && point == Point::always &&
        std::string_view(first, last).find_first_of(".e") == std::string_view::npos) {
      last = std::copy_n(".0", 2, last);
    }
    *last = separator;
    used_ += static_cast<std::size_t>(last - first) + 1;
  }

  void flush() {
    file_->write(std::string_view(buffer_.data(), used_));
    used_ = 0;
  }

 private:
  OutputFile* file_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

}  // namespace firstk
