#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>

namespace firstk {

/// The text of one --straggle, NAME:KEY=VALUE,..., from which a pattern takes its parameters.
/// Every method throws InputError for text that it cannot use.
class StraggleSpec {
 public:
  explicit StraggleSpec(std::string_view text);

  [[nodiscard]] const std::string& name() const { return name_; }

  double number(std::string_view key, double fallback, double least,
                double most = std::numeric_limits<double>::max());
  std::size_t count(std::string_view key, std::size_t fallback, std::size_t most = SIZE_MAX);
  std::string text(std::string_view key);

  /// Call after the pattern has taken its parameters.
  void refuse_leftovers() const;
  [[noreturn]] void refuse(std::string_view cause) const;

 private:
  std::string take(std::string_view key);

  std::string text_;
  std::string name_;
  std::map<std::string, std::string, std::less<>> values_;
  std::string known_keys_;
};

}  // namespace firstk
