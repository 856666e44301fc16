#include "lib/io/text.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace firstk {
namespace {

std::optional<double> parse_plain_real(std::string_view word) {
  const char* first = word.data();
  const char* last = first + word.size();
  double value = 0;
  const auto [stop, error] = fast_float::from_chars(first, last, value);
  // Some versions report a value out of range as an error; all round it to zero or infinity.
  if (error == std::errc::invalid_argument || stop != last) return std::nullopt;
  return value;
}

// The length of the well-formed UTF-8 sequence that starts the text, or 0.
std::size_t utf8_length(std::string_view text) {
  constexpr std::array<char32_t, 5> least_code{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  char32_t code = lead & (0x7FU >> length);
  for (const unsigned char next : text.substr(1, length - 1)) {
    if (std::countl_one(next) != 1) return 0;
    code = (code << 6U) | (next & 0x3FU);
  }
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code >= least_code.at(length) && code <= 0x10FFFF && !surrogate ? length : 0;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = utf8_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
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
  std::string shown;
  while (!text.empty() && shown.size() < longest) {
    const std::size_t length = utf8_length(text);
    const auto lead = static_cast<unsigned char>(text.front());
    // U+0080 to U+009F are controls too, and U+00A0 would pass for a space.
    const bool hidden = length == 0 || lead < ' ' || lead == 0x7F ||
                        (lead == 0xC2 && static_cast<unsigned char>(text[1]) <= 0xA0);
    shown += hidden ? "?" : text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(1, length));
  }
  return fmt::format("'{}{}'", shown, text.empty() ? "" : "...");
}

std::string list_excerpts(std::span<const std::string> texts) {
  constexpr std::size_t most_shown = 12;
  std::string list;
  for (const std::string& text : texts.first(std::min(texts.size(), most_shown))) {
    list += (list.empty() ? "" : ", ") + excerpt(text);
  }
  return texts.size() > most_shown ? list + ", ..." : list;
}

std::string as_utf8(std::string_view text) {
  if (is_utf8(text)) return std::string(text);
  std::string recoded;
  for (const unsigned char letter : text) {
    if (letter >= 0x80) recoded += static_cast<char>(0xC0U | (letter >> 6U));
    recoded += static_cast<char>(letter >= 0x80 ? letter & 0xBFU : letter);
  }
  return recoded;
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

}  // namespace firstk
