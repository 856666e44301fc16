#include "bench/output/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/io/common/text.h"

namespace firstk::lab::output {
namespace {

// U+FFFE and U+FFFF are well formed, but XML forbids them.
std::string_view valid_bytes(const Character& character) {
  const bool valid = character.code >= 0 && character.code != 0xFFFE && character.code != 0xFFFF;
  return valid ? character.bytes : "\uFFFD";
}

// The bytes of the first `count` characters.
std::size_t prefix_size(std::string_view text, std::size_t count) {
  std::size_t size = 0;
  for (; count > 0 && !text.empty(); --count) size += take_character(text).bytes.size();
  return size;
}

}  // namespace

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) valid += valid_bytes(take_character(text));
  return valid;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const Character next = take_character(text);
    const bool control =
        (next.code >= 0 && next.code < ' ') || (next.code >= 0x7F && next.code < 0xA0);
    shown += control ? " " : valid_bytes(next);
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
  std::size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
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
