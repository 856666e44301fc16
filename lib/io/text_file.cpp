#include "lib/io/text_file.h"

#include <cstdint>

#include "lib/base/fail.h"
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
  return count_lines(text.substr(0, static_cast<std::size_t>(place - text.data()) + 1));
}

std::string TextFile::locate(const char* place, std::string_view part) const {
  return fmt::format("{}, line {}{}{}", path, line_at(place), part.empty() ? "" : ", ", part);
}

void TextFile::refuse(const char* place, std::string_view part, std::string_view cause,
                      std::string_view remedy) const {
  fail<InputError>("{}: {}; {}", locate(place, part), cause, remedy);
}

TextFile open_text(const std::string& path, std::string_view content) {
  if (const auto foreign = identify_foreign(content)) {
    fail<InputError>("{}: this looks like {}, which cannot be read as data; {}", path,
                     foreign->name, foreign->remedy);
  }
  return {path, without_byte_order_mark(content)};
}

}  // namespace firstk
