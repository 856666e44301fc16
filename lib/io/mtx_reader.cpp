
#include "lib/io/input_file.h"
#include "lib/io/mtx.h"
#include "lib/io/mtx_entries.h"

namespace firstk {
namespace {

// Finds the line by reading again, so that no entry has to carry its line number.
template <class T>
void refuse_sum(const MtxHeader& header, const TextLines& lines, const SparseEntry<T>& position) {
  MtxEntries<T> entries(header, lines);
  T sum = 0;
  entries.for_each([&](const SparseEntry<T>& entry) {
    if (entry.row != position.row || entry.column != position.column) return;
    if (add_to(sum, entry.value)) return;
    entries.refuse(fmt::format("the sum of the entries for row {}, column {} overflows {}",
                               entry.row + 1, entry.column + 1, name_of(element_of<T>)),
                   std::is_integral_v<T> ? "declare the field real" : "scale the matrix down");
  });
}

template <class T>
Source read_coordinates(const MtxHeader& header, const TextLines& lines) {
  SparseAssembly<T> assembly(lines.path(), header.shape,
                             header.entries * (header.symmetry == Symmetry::general ? 1 : 2));
  MtxEntries<T>(header, lines).for_each([&](const SparseEntry<T>& entry) { assembly.add(entry); });
  return std::move(assembly).finish(
      [&](const SparseEntry<T>& place) { refuse_sum(header, lines, place); });
}

template <class T>
Source read_array(const MtxHeader& header, const TextLines& lines) {
  const Shape& shape = header.shape;
  SpoolVector<T> values(shape.rows * shape.cols);
  MtxEntries<T>(header, lines).for_each([&](const SparseEntry<T>& entry) {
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
