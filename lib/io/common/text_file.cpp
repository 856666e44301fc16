#include "lib/io/common/text_file.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/signature.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

// Sums short runs in a byte, so that a vector instruction tests as many letters as it can hold.
template <class Test>
std::size_t count_places(std::size_t size, Test test) {
  constexpr std::size_t run = 240;
  std::size_t total = 0;
  std::size_t place = 0;
  for (; place + run <= size; place += run) {
    std::uint8_t count = 0;
    for (std::size_t i = 0; i < run; ++i) count += static_cast<std::uint8_t>(test(place + i));
    total += count;
  }
  for (; place < size; ++place) total += static_cast<std::size_t>(test(place));
  return total;
}

}  // namespace

std::size_t count_letter(std::string_view text, char letter) {
  return count_places(text.size(), [=](std::size_t i) { return text[i] == letter; });
}

std::size_t count_lines(std::string_view text) {
  if (text.empty()) return 0;
  return 1 + count_places(text.size() - 1, [=](std::size_t i) {
           const char line_end = text[i + 1] == '\n' ? '\n' : '\r';
           return static_cast<int>(text[i] == '\n') | static_cast<int>(text[i] == line_end);
         });
}

std::string TextFile::locate(TextPlace place, std::string_view part, bool is_error) const {
  const Part& found = *std::find_if(parts.begin(), parts.end() - 1, [&](const Part& each) {
    return place.at < each.text.data() + each.text.size();
  });
  std::size_t line = count_lines(found.text.substr(0, place.at - found.text.data() + 1));
  std::string origin;
  if (found.above.is_slow_to_count && !is_error) {
    origin = fmt::format(" after byte {}", found.above.bytes);
  } else if (found.above.count_lines) {
    line += found.above.count_lines();
  }
  return fmt::format("{}, line {}{}{}{}", found.path, line, origin, part.empty() ? "" : ", ", part);
}

void TextFile::require_utf8(std::string_view lines) const {
  const auto is_beyond_ascii = [](unsigned char byte) { return byte >= 0x80; };
  if (count_places(lines.size(), [=](std::size_t i) { return is_beyond_ascii(lines[i]); }) == 0)
    return;
  while (!(lines = {std::ranges::find_if(lines, is_beyond_ascii), lines.end()}).empty()) {
    if (const Character next = take_character(lines); next.code < 0) {
      refuse(
          next.bytes, {}, "the text is not UTF-8",
          spell_options("name its encoding, as in @encoding='windows-1252', or save it as UTF-8"));
    }
  }
}

void TextFile::require_whole_lines() const {
  for (std::size_t index = 0; index + 1 < parts.size(); ++index) {
    if (parts[index].ended) continue;
    fail<InputError>(
        "{}: its last line has no end, so the next part may go on with it; add a line end, or join "
        "the parts with cat",
        parts[index].path);
  }
}

void TextFile::refuse(TextPlace place, std::string_view part, std::string_view cause,
                      std::string_view remedy) const {
  fail<InputError>("{}: {}; {}", locate(place, part, true), cause, remedy);
}

TextFile open_text(InputParts parts) {
  for (const Content& part : parts) {
    if (part.above.bytes == 0) refuse_foreign(part.name, as_text(part.bytes));
  }
  TextFile file{name_of(parts)};
  if (parts.size() == 1) {
    file.content = parts.front().bytes;
    file.text = without_byte_order_mark(as_text(file.content));
    file.parts = {{file.path, file.text}};
    return file;
  }

  ByteSink joined;
  std::vector<std::size_t> starts{0};
  for (Content& part : parts) {
    const Bytes bytes = std::exchange(part.bytes, {});
    const std::string_view text = without_byte_order_mark(as_text(bytes));
    const bool ended = text.empty() || is_line_end(text.back());
    joined.append(text);
    if (!ended) joined.append("\n");
    starts.push_back(joined.size());
    file.parts.push_back({part.name, {}, ended, part.above});
  }
  file.content = std::move(joined).finish();
  file.text = as_text(file.content);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    file.parts[index].text = file.text.substr(starts[index], starts[index + 1] - starts[index]);
  }
  return file;
}

}  // namespace firstk
