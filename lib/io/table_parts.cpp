#include "lib/io/table_parts.h"

#include <algorithm>

#include "lib/io/table_fields.h"

namespace firstk {
namespace {

// Reads the row, whatever it is.
bool repeats(const SampleRow& header, FieldCursor& cursor) {
  SampleRow row;
  while (cursor.has_field() && row.fields.size() <= most_columns)
    row.fields.push_back(cursor.next_field());
  // R leaves out an empty first name.
  const bool short_by_one =
      header.fields.front().empty() && row.filled_width() + 1 == header.filled_width();
  return std::ranges::equal(
      std::span(row.fields).first(row.filled_width()),
      std::span(header.fields).first(header.filled_width()).subspan(short_by_one ? 1 : 0), {},
      without_quotes, without_quotes);
}

// The text after the header, if one of its first `rows` rows is that.
std::string_view without_header(std::string_view text, const SampleRow& header, std::size_t rows,
                                char separator) {
  const char* end = text.data() + text.size();
  for (FieldCursor cursor(text, separator); rows > 0 && cursor.next_row(); --rows) {
    if (repeats(header, cursor)) return {skip_line(cursor.place(), end), end};
  }
  return text;
}

}  // namespace

std::vector<std::string_view> split_body(const TextFile& file, std::string_view body,
                                         const std::optional<SampleRow>& header, char separator) {
  const std::string_view top(file.text.data(), body.data());
  std::size_t top_rows = 0;
  for (FieldCursor cursor(top, separator); cursor.next_row();) ++top_rows;

  std::vector<std::string_view> pieces;
  for (const TextFile::Part& part : file.parts) {
    const char* end = part.text.data() + part.text.size();
    if (part.text.data() < body.data() || pieces.empty()) {
      pieces.emplace_back(std::min(body.data(), end), end);
    } else if (header) {
      pieces.push_back(without_header(part.text, *header, top_rows, separator));
    } else {
      pieces.push_back(part.text.substr(part.text.starts_with(top) ? top.size() : 0));
    }
  }
  return pieces;
}

}  // namespace firstk
