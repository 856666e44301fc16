#include "lib/io/table/table_parts.h"

#include <algorithm>

#include "lib/io/table/table_fields.h"

namespace firstk {
namespace {

bool repeats(const SampleRow& header, const SampleRow& row) {
  // R leaves out an empty first name.
  const bool short_by_one =
      header.fields.front().empty() && row.filled_width() + 1 == header.filled_width();
  return std::ranges::equal(
      std::span(row.fields).first(row.filled_width()),
      std::span(header.fields).first(header.filled_width()).subspan(short_by_one ? 1 : 0), {},
      without_quotes, without_quotes);
}

// The text after the header, if one of its first `rows` rows is that, and none above it is data.
std::string_view without_header(const TextFile& file, std::string_view text,
                                const SampleRow& header, std::size_t rows, char separator) {
  for (FieldCursor cursor(text, separator); rows > 0 && cursor.next_row(); --rows) {
    const SampleRow row = read_row(cursor);
    if (repeats(header, row)) return {cursor.finish_row(), text.data() + text.size()};
    if (row.filled_width() != header.filled_width()) continue;
    // Beside a header of numbers, another one cannot be told from data.
    if (row.count(FieldKind::number) == 0 || header.count(FieldKind::text) == 0) {
      file.refuse(row.place(), {}, "this is not the header of the first part",
                  "give all parts the same header, with its columns in the same order");
    }
    break;
  }
  return text;
}

}  // namespace

std::vector<std::string_view> split_body(const TextFile& file, const Dialect& dialect,
                                         std::string_view body,
                                         const std::optional<SampleRow>& header, char separator) {
  const auto top_bytes = static_cast<std::size_t>(body.data() - file.text.data());
  const std::string_view top = dialect.without_preamble(file.text.substr(0, top_bytes));
  std::size_t top_rows = 0;
  for (FieldCursor cursor(top, separator); cursor.next_row();) ++top_rows;

  std::vector<std::string_view> pieces;
  for (const TextFile::Part& part : file.parts) {
    const char* end = part.text.data() + part.text.size();
    const std::string_view text = dialect.without_preamble(part.text);
    if (part.text.data() < body.data() || pieces.empty()) {
      pieces.emplace_back(std::min(body.data(), end), end);
    } else if (header) {
      pieces.push_back(without_header(file, text, *header, top_rows, separator));
    } else {
      pieces.push_back(text.substr(text.starts_with(top) ? top.size() : 0));
    }
  }
  return pieces;
}

}  // namespace firstk
