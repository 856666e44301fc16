#include "lib/io/table/table_fields.h"

#include <cstring>

#include "lib/io/common/text.h"

namespace firstk {
namespace {

bool is_quoted(std::string_view field) {
  return field.size() >= 2 && field.front() == '"' && field.back() == '"';
}

const char* find_quote(const char* at, const char* end) {
  return static_cast<const char*>(std::memchr(at, '"', static_cast<std::size_t>(end - at)));
}

}  // namespace

std::string_view without_quotes(std::string_view field) {
  if (!is_quoted(field)) return field;
  field = field.substr(1, field.size() - 2);
  while (field.starts_with(' ')) field.remove_prefix(1);
  while (field.ends_with(' ')) field.remove_suffix(1);
  return field;
}

std::string text_of_field(std::string_view field) {
  std::string text(without_quotes(field));
  for (std::size_t at = 0; is_quoted(field) && (at = text.find("\"\"", at)) < text.size(); ++at) {
    text.erase(at, 1);
  }
  return normalized(text);
}

bool FieldCursor::next_row() {
  while (has_field_) next_field();
  for (const char* at = at_; at != end_; ++at) {
    if (is_line_end(*at)) {
      at_ = at + 1;
    } else if (*at != separator_ && !is_space_or_tab(*at)) {
      at_ = skip_padding(at_);
      has_field_ = true;
      break;
    }
  }
  return has_field_;
}

const char* FieldCursor::finish_row() {
  while (has_field_) next_field();
  return at_ = skip_line(at_, end_);
}

std::string_view FieldCursor::next_field() {
  const char* first = at_;
  const char* stop = first != end_ && *first == '"' ? skip_quoted(first) : nullptr;
  if (stop == nullptr) stop = first;
  while (!ends_field(stop)) ++stop;
  leave_field(stop);
  while (stop != first && is_padding(stop[-1])) --stop;
  return {first, stop};
}

bool FieldCursor::rest_is_empty() {
  while (has_field_) {
    if (!without_quotes(next_field()).empty()) return false;
  }
  return true;
}

const char* FieldCursor::skip_quoted(const char* quote) const {
  for (const char* at = find_quote(quote + 1, end_); at != nullptr; at = find_quote(at + 1, end_)) {
    if (++at != end_ && *at == '"') continue;
    return ends_field(at) || ends_field(skip_padding(at)) ? at : nullptr;
  }
  return nullptr;
}

bool FieldCursor::starts_field(const char* at) const {
  while (at != at_ && !ends_field(at - 1) && is_padding(at[-1])) --at;
  return at == at_ || ends_field(at - 1);
}

const char* FieldCursor::row_boundary(const char* line) const {
  for (const char* at = find_quote(at_, line); at != nullptr; at = find_quote(at, line)) {
    const char* stop = starts_field(at) ? skip_quoted(at) : nullptr;
    at = stop != nullptr ? stop : at + 1;
    if (stop != nullptr && stop >= line) line = skip_line(stop, end_);
  }
  return line;
}

}  // namespace firstk
