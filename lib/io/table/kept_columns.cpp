#include "lib/io/table/kept_columns.h"

#include <algorithm>

#include "lib/io/table/csv_writer.h"

namespace firstk {

KeptColumns::KeptColumns(const TableHead& head, const TableColumns& columns)
    : width_(columns.kept.size()) {
  for (const std::size_t column : columns.kept)
    add(head.names.empty() ? head.describe(column) : head.names[column]);
}

void KeptColumns::add(std::string text) {
  std::ranges::replace(text, '\0', ' ');
  sink_.append(csv_field(std::move(text)) + (++cells_ % width_ == 0 ? '\0' : ','));
}

Bytes read_kept_columns(const TableHead& head, const TableColumns& columns) {
  KeptColumns kept(head, columns);
  for (const std::string_view piece : head.body) {
    for (FieldCursor cursor(piece, head.separator); cursor.next_row(); cursor.finish_row()) {
      const SampleRow row = read_row(cursor);
      if (head.is_comment(row.fields.front())) continue;
      for (const std::size_t column : columns.kept) kept.add(text_of_field(row.fields.at(column)));
    }
  }
  return std::move(kept).finish();
}

}  // namespace firstk
