#pragma once

#include <fast_float/fast_float.h>

#include <cmath>
#include <optional>
#include <string_view>

namespace firstk {

/// The fast path of the parsers: reads a finite number in its usual spelling, and returns where it
/// ends. Null where there is none; parse_number then has the last word.
inline const char* scan_number(const char* at, const char* end, char decimal_mark, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  const auto [stop, error] = fast_float::from_chars_advanced(at, end, value, options);
  return error == std::errc() && std::isfinite(value) ? stop : nullptr;
}

/// As parse_real, where the decimal mark may be a comma. A point is then no part of a number.
std::optional<double> parse_number(std::string_view word, char decimal_mark);

/// TRUE and FALSE, in any case, are 1 and 0.
std::optional<double> parse_boolean(std::string_view word);

/// Whether the word is empty, NaN, or one of the usual marks for no value, such as NA.
bool is_missing(std::string_view word);

}  // namespace firstk
