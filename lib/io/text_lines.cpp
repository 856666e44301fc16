#include "lib/io/text_lines.h"

#include "lib/base/fail.h"
#include "lib/io/text.h"
#include "lib/io/text_file.h"

namespace firstk {
namespace {

bool is_blank(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

}  // namespace

TextLines::TextLines(std::string path, std::string_view text)
    : path_(std::move(path)), rest_(without_byte_order_mark(text)) {}

bool TextLines::next_line() {
  line_ = {};
  while (line_.empty() && !rest_.empty()) {
    const char* start = rest_.data();
    const char* end = start + rest_.size();
    const char* stop = find_line_end(start, end);
    line_ = {start, stop};
    rest_ = {skip_line(stop, end), end};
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
