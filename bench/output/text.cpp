#include "bench/output/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace firstk::lab::output {
namespace {

bool continues(char byte) { return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80; }

// The bytes of the first character, or 0 where it is malformed or one that XML forbids.
std::size_t first_size(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return 1;
  if (size == 1 || size > 4 || size > text.size()) return 0;
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : text.substr(1, size - 1)) {
    if (!continues(byte)) return 0;
    code = code << 6U | (static_cast<unsigned char>(byte) & 0x3FU);
  }
  constexpr std::array<char32_t, 3> least{0x80, 0x800, 0x10000};
  const bool reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code < least[size - 2] || code > 0x10FFFF || reserved ? 0 : size;
}

// The bytes of the first `count` characters.
std::size_t prefix_size(std::string_view text, std::size_t count) {
  std::size_t size = 0;
  for (; count > 0 && size < text.size(); --count) size += first_size(text.substr(size));
  return size;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t size = first_size(text);
    valid += size == 0 ? "\uFFFD" : text.substr(0, size);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char byte : valid_utf8(text)) {
    const auto code = static_cast<unsigned char>(byte);
    if (shown.ends_with('\xC2') && code < 0xA0) {  // U+0080 to U+009F
      shown.back() = ' ';
    } else {
      shown += code < 0x20 || code == 0x7F ? ' ' : byte;
    }
  }
  return shown;
}

std::string escaped(std::string_view text) {
  constexpr std::string_view special = "&<>\"'";
  constexpr std::array entities{"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string safe;
  for (const char byte : printable(text)) {
    if (const std::size_t at = special.find(byte); at != std::string_view::npos) {
      safe += entities[at];
    } else {
      safe += byte;
    }
  }
  return safe;
}

std::size_t length(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues));
}

std::vector<std::string> wrapped(std::string_view text, std::size_t width) {
  const std::string shown = printable(text);
  std::vector<std::string> lines;
  for (std::string_view rest = shown; !rest.empty();) {
    std::size_t end = prefix_size(rest, std::max<std::size_t>(width, 1));
    const std::size_t gap = rest.find_last_of(" +", end);
    if (end < rest.size() && gap != std::string_view::npos && gap > 0) end = gap;
    lines.emplace_back(rest.substr(0, end));
    rest.remove_prefix(std::min(rest.find_first_not_of(' ', end), rest.size()));
  }
  return lines;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace firstk::lab::output
