#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace firstk {

/// Nothing unless the whole word is a decimal number that T can hold, without a plus sign.
template <class T>
std::optional<T> parse_strictly(std::string_view word) {
  const char* first = word.data();
  const char* last = first + word.size();
  T value = 0;
  const auto [stop, error] = std::from_chars(first, last, value);
  if (error != std::errc() || stop != last) return std::nullopt;
  return value;
}

inline std::string_view without_plus(std::string_view word) {
  return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

/// As parse_strictly, for an integer that may have a plus sign.
template <class T>
std::optional<T> parse_integer(std::string_view word) {
  return parse_strictly<T>(without_plus(word));
}

}  // namespace firstk
