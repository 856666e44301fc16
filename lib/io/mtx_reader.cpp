#include <algorithm>
#include <numeric>

#include "lib/io/input_file.h"
#include "lib/io/mtx.h"
#include "lib/io/mtx_entries.h"
#include "lib/matrix/spooled_rows.h"

namespace firstk {
namespace {

// These return false where the sum overflows.
bool add_to(std::int64_t& sum, std::int64_t value) {
  return !__builtin_add_overflow(sum, value, &sum);
}
bool add_to(double& sum, double value) { return std::isfinite(sum += value); }

// A counting sort, which keeps the file's order within each row.
template <class T>
SpooledRows<T> read_unsorted_rows(const MtxHeader& header, const TextLines& lines) {
  SpoolVector<Entry<T>> entries;
  entries.reserve(header.entries * (header.symmetry == Symmetry::general ? 1 : 2));
  MtxEntries<T>(header, lines).for_each([&](const Entry<T>& entry) {
    if (entry.value != 0) entries.push_back(entry);
  });

  SpooledRows<T> rows(header.shape.rows, entries.size());
  for (const Entry<T>& entry : entries) ++rows.offsets[entry.row];
  std::partial_sum(rows.offsets.begin(), rows.offsets.end(), rows.offsets.begin());
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    const std::uint64_t slot = --rows.offsets[entry->row];
    rows.columns[slot] = entry->column;
    rows.values[slot] = entry->value;
  }
  return rows;
}

// Finds the line by reading again, so that no entry has to carry its line number.
template <class T>
void refuse_sum(const MtxHeader& header, const TextLines& lines, const Entry<T>& position) {
  MtxEntries<T> entries(header, lines);
  T sum = 0;
  entries.for_each([&](const Entry<T>& entry) {
    if (entry.row != position.row || entry.column != position.column) return;
    if (add_to(sum, entry.value)) return;
    entries.refuse(fmt::format("the sum of the entries for row {}, column {} overflows {}",
                               entry.row + 1, entry.column + 1, name_of(element_of<T>)),
                   std::is_integral_v<T> ? "declare the field real" : "scale the matrix down");
  });
}

template <class T>
Source read_coordinates(const MtxHeader& header, const TextLines& lines) {
  const auto by_column = [](const Entry<T>& a, const Entry<T>& b) { return a.column < b.column; };
  SpooledRows<T> rows = read_unsorted_rows<T>(header, lines);
  SpoolVector<Entry<T>> row;
  std::size_t kept = 0;  // Rows only shrink, so they are rewritten in place.
  for (std::uint32_t i = 0; i < header.shape.rows; ++i) {
    row.clear();
    for (std::size_t e = rows.offsets[i]; e < rows.offsets[i + 1]; ++e) {
      row.push_back({i, rows.columns[e], rows.values[e]});
    }
    // Stable, so that duplicates are summed in the file's order.
    if (!std::is_sorted(row.begin(), row.end(), by_column)) {
      std::stable_sort(row.begin(), row.end(), by_column);
    }
    rows.offsets[i] = kept;
    for (std::size_t e = 0; e < row.size();) {
      Entry<T> total = row[e++];
      for (; e < row.size() && row[e].column == total.column; ++e) {
        if (!add_to(total.value, row[e].value)) refuse_sum(header, lines, total);
      }
      if (total.value == 0) continue;
      rows.columns[kept] = total.column;
      rows.values[kept++] = total.value;
    }
  }
  rows.offsets.back() = kept;
  rows.columns.resize(kept);
  rows.values.resize(kept);
  return source_of(std::move(rows).finish(header.shape.cols));
}

template <class T>
Source read_array(const MtxHeader& header, const TextLines& lines) {
  const Shape& shape = header.shape;
  SpoolVector<T> values(shape.rows * shape.cols);
  MtxEntries<T>(header, lines).for_each([&](const Entry<T>& entry) {
    values[(entry.column * shape.rows) + entry.row] = entry.value;
  });
  return source_of(
      StoredArray{.shape = shape, .items = std::move(values).into_bytes(), .column_major = true});
}

template <class T>
Source read_values(const MtxHeader& header, const TextLines& lines) {
  return header.shape.sparse ? read_coordinates<T>(header, lines) : read_array<T>(header, lines);
}

}  // namespace

MatrixFile open_mtx(const std::string& path, const Bytes& content) {
  TextLines lines(path, as_text(content));
  const MtxHeader header = read_mtx_header(lines);
  // Holding `content` keeps alive the text that `lines` points into.
  return {header.shape, false, [content, header, lines] {
            return header.shape.element == Element::int64 ? read_values<std::int64_t>(header, lines)
                                                          : read_values<double>(header, lines);
          }};
}

}  // namespace firstk
