#include "lib/io/common/text.h"

#include <fast_float/fast_float.h>
#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <memory>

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

std::string mapped(std::string_view text, int options) {
  utf8proc_uint8_t* result = nullptr;
  const auto size = utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                 std::ssize(text), &result, utf8proc_option_t(options));
  const std::unique_ptr<void, void (*)(void*)> owner(result, std::free);
  return size < 0 ? std::string(text) : std::string(result, result + size);
}

}  // namespace

Character take_character(std::string_view& text) {
  std::int32_t code = -1;
  const auto size = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                     std::ssize(text), &code);
  const Character character{text.substr(0, size > 0 ? size : 1), code};
  text.remove_prefix(character.bytes.size());
  return character;
}

std::string normalized(std::string_view text) {
  return mapped(text, UTF8PROC_STABLE | UTF8PROC_COMPOSE);
}

std::string folded(std::string_view text) {
  return mapped(text, UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
}

std::string on_one_line(std::string text) {
  std::ranges::replace_if(text, [](unsigned char letter) { return letter < ' '; }, ' ');
  return text;
}

bool starts_like_number(std::string_view word) {
  while (!word.empty()) {
    const utf8proc_category_t category = utf8proc_category(take_character(word).code);
    if (category == UTF8PROC_CATEGORY_ND) return true;
    if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) break;
  }
  return false;
}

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
    const auto [bytes, code] = take_character(text);
    // U+007F to U+009F are controls too, and U+00A0 would pass for a space.
    shown += code < ' ' || (code >= 0x7F && code <= 0xA0) ? "?" : bytes;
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
