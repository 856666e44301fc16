#include "lib/io/common/numbers.h"

#include <algorithm>
#include <array>
#include <string>

#include "lib/io/common/text.h"

namespace firstk {

std::optional<double> parse_number(std::string_view word, char decimal_mark) {
  if (decimal_mark == '.') return parse_real(word);
  if (word.find('.') != std::string_view::npos) return std::nullopt;
  std::string respelled(word);
  std::ranges::replace(respelled, decimal_mark, '.');
  return parse_real(respelled);
}

std::optional<double> parse_boolean(std::string_view word) {
  const std::string lower = lower_case(word);
  return lower == "true" || lower == "false" ? std::optional<double>(lower == "true")
                                             : std::nullopt;
}

bool is_missing(std::string_view word) {
  constexpr std::array<std::string_view, 11> marks{"",     "?",   "na",  "n/a",  "#n/a", "<na>",
                                                   "null", "\\n", "nan", "-nan", "+nan"};
  if (word.size() > 4) return false;
  if (!word.empty() && word.back() >= '0' && word.back() <= '9') return false;
  return std::ranges::find(marks, lower_case(word)) != marks.end();
}

}  // namespace firstk
