#include "lib/io/text_file.h"

#include <cstdint>

#include <algorithm>
#include <utility>
#include "lib/base/fail.h"
#include "lib/io/input_file.h"
#include "lib/io/signature.h"
#include "lib/io/text.h"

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

const TextFile::Part& part_at(const std::vector<TextFile::Part>& parts, const char* place) {
  return *std::find_if(parts.begin(), parts.end() - 1, [&](const TextFile::Part& part) {
    return place < part.text.data() + part.text.size();
  });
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

std::size_t TextFile::line_at(const char* place) const {
  const std::string_view part = part_at(parts, place).text;
  return count_lines(part.substr(0, static_cast<std::size_t>(place - part.data()) + 1));
}

std::string TextFile::locate(const char* place, std::string_view part) const {
  return fmt::format("{}, line {}{}{}", part_at(parts, place).path, line_at(place),
                     part.empty() ? "" : ", ", part);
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

void TextFile::refuse(const char* place, std::string_view part, std::string_view cause,
                      std::string_view remedy) const {
  fail<InputError>("{}: {}; {}", locate(place, part), cause, remedy);
}

TextFile open_text(InputParts parts) {
  for (const Content& part : parts) refuse_foreign(part.name, as_text(part.bytes));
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
    file.parts.push_back({part.name, {}, ended});
  }
  file.content = std::move(joined).finish();
  file.text = as_text(file.content);
  for (std::size_t index = 0; index < parts.size(); ++index) {
    file.parts[index].text = file.text.substr(starts[index], starts[index + 1] - starts[index]);
  }
  return file;
}

}  // namespace firstk
