#include "lib/io/text.h"

#include <fast_float/fast_float.h>

#include <algorithm>

#include "lib/base/fail.h"

namespace firstk {
namespace {

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

std::optional<double> parse_plain_real(std::string_view word) {
  const char* first = word.data();
  const char* last = first + word.size();
  double value = 0;
  const auto [stop, error] = fast_float::from_chars(first, last, value);
  // Some versions report a value out of range as an error; all round it to zero or infinity.
  if (error == std::errc::invalid_argument || stop != last) return std::nullopt;
  return value;
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 40;
  std::string shown(text.substr(0, longest));
  for (char& letter : shown) {
    if (letter < ' ' || letter > '~') letter = '?';
  }
  return fmt::format("'{}{}'", shown, text.size() > longest ? "..." : "");
}

std::string_view without_byte_order_mark(std::string_view text) {
  return text.starts_with("\xEF\xBB\xBF") ? text.substr(3) : text;
}

std::optional<double> parse_real(std::string_view word) {
  word = without_plus(word);
  if (const std::optional<double> value = parse_plain_real(word)) return value;
  const std::size_t exponent = word.find_first_of("dD");
  if (exponent == std::string_view::npos) return std::nullopt;
  std::string respelled(word);
  respelled[exponent] = 'e';
  return parse_plain_real(respelled);
}

TextLines::TextLines(std::string path, std::string_view text)
    : path_(std::move(path)), rest_(without_byte_order_mark(text)) {}

bool TextLines::next_line() {
  line_ = {};
  while (line_.empty() && !rest_.empty()) {
    line_ = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line_.size() + 1, rest_.size()));
    ++line_number_;
    skip_blanks();
  }
  return !line_.empty();
}

std::string_view TextLines::next_word() {
  std::size_t length = 0;
  while (length < line_.size() && !is_blank(line_[length])) ++length;
  const std::string_view word = line_.substr(0, length);
  line_.remove_prefix(length);
  skip_blanks();
  return word;
}

void TextLines::skip_blanks() {
  while (!line_.empty() && is_blank(line_.front())) line_.remove_prefix(1);
}

void TextLines::refuse(std::string_view cause, std::string_view remedy) const {
  fail<InputError>("{}, line {}: {}; {}", path_, line_number_, cause, remedy);
}

}  // namespace firstk
