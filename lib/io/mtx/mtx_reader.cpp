#include <limits>

#include "lib/io/common/input_file.h"
#include "lib/io/common/sparse_assembly.h"
#include "lib/io/common/text.h"
#include "lib/io/mtx/mtx.h"
#include "lib/io/mtx/mtx_header.h"

namespace firstk {
namespace {

// Reads the entries of a Matrix Market file and checks them against its header. T is double or
// int64.
template <class T>
class MtxEntries {
 public:
  // `lines` must be on the size line.
  MtxEntries(const MtxHeader& header, MtxLines lines)
      : header_(header), lines_(std::move(lines)), array_row_(top_of(0)) {}

  // Visits the entries in the file's order, each followed by any that the symmetry implies.
  template <class Visit>
  void for_each(const Visit& visit) {
    for (std::size_t count = 0; count < header_.entries; ++count) {
      if (!lines_.next()) {
        refuse(fmt::format("the file ends after {} of {} entries", count, header_.entries),
               "correct the sizes, or copy the file again if it is truncated");
      }
      const SparseEntry<T> entry = read_entry();
      visit(entry);
      if (header_.symmetry == Symmetry::general || entry.row == entry.column) continue;
      (entry.row < entry.column ? mirrored_down_ : mirrored_up_) = true;
      visit(mirror(entry));
    }
    if (lines_.next()) {
      refuse(fmt::format("more entries than the {} that the header declares", header_.entries),
             "correct the sizes or remove the rest");
    }
  }

  [[nodiscard]] bool mirrored_both_ways() const { return mirrored_down_ && mirrored_up_; }

  // Throws an InputError that names the line of the entry being visited.
  [[noreturn]] void refuse(std::string_view cause, std::string_view remedy) const {
    lines_.refuse(cause, remedy);
  }

 private:
  SparseEntry<T> read_entry() {
    SparseEntry<T> entry = header_.shape.sparse ? read_position() : next_array_position();
    entry.value = header_.pattern ? 1 : read_value();
    if (const std::string_view extra = take_word(lines_.line); !extra.empty()) {
      refuse(fmt::format("unexpected {} after the entry", excerpt(extra)), layout());
    }
    if (header_.symmetry == Symmetry::skew && entry.row == entry.column && entry.value != 0) {
      refuse("a skew-symmetric matrix has only zeros on its diagonal",
             "remove the entry or declare the matrix general");
    }
    return entry;
  }

  [[nodiscard]] SparseEntry<T> mirror(const SparseEntry<T>& entry) const {
    if (header_.symmetry == Symmetry::symmetric) return {entry.column, entry.row, entry.value};
    if (std::is_integral_v<T> && entry.value == std::numeric_limits<T>::min()) {
      refuse("the negative of this value overflows int64", "declare the field real");
    }
    return {entry.column, entry.row, -entry.value};
  }

  // Arrays go down each column in turn, from this row.
  [[nodiscard]] std::uint32_t top_of(std::uint32_t column) const {
    if (header_.symmetry == Symmetry::general) return 0;
    return header_.symmetry == Symmetry::symmetric ? column : column + 1;
  }

  SparseEntry<T> next_array_position() {
    if (array_row_ == header_.shape.rows) array_row_ = top_of(++array_column_);
    return {array_row_++, array_column_};
  }

  SparseEntry<T> read_position() {
    return {read_index("row", header_.shape.rows), read_index("column", header_.shape.cols)};
  }

  std::uint32_t read_index(std::string_view role, std::size_t limit) {
    const std::string_view word = read_word(role);
    const auto index = parse_integer<std::int64_t>(word);
    if (!index) refuse(fmt::format("{} is not a {} number", excerpt(word), role), layout());
    if (*index < 1 || std::cmp_greater(*index, limit)) {
      refuse(fmt::format("{} {} is outside the {} x {} matrix", role, *index, header_.shape.rows,
                         header_.shape.cols),
             *index < 1 ? "count from 1" : "correct the entry or the sizes");
    }
    return static_cast<std::uint32_t>(*index - 1);
  }

  T read_value() {
    const std::string_view word = read_word("value");
    if constexpr (std::is_integral_v<T>) {
      if (const auto value = parse_integer<T>(word)) return *value;
    }
    const auto value = parse_real(word);
    if (!value) refuse(fmt::format("{} is not a number", excerpt(word)), "correct the value");
    if (!std::isfinite(*value)) {
      refuse(fmt::format("{} is {}", excerpt(word), std::isnan(*value) ? "NaN" : "infinite"),
             "replace it with a number that is finite in float64");
    }
    if constexpr (std::is_integral_v<T>) {
      refuse(fmt::format("{} is not an integer that fits int64", excerpt(word)),
             "declare the field real");
    } else {
      return *value;
    }
  }

  std::string_view read_word(std::string_view role) {
    const std::string_view word = take_word(lines_.line);
    if (word.empty()) refuse(fmt::format("the entry has no {}", role), layout());
    return word;
  }

  [[nodiscard]] std::string_view layout() const {
    if (!header_.shape.sparse) return "give one value per line";
    return header_.pattern ? "give a row and a column per line"
                           : "give a row, a column and a value per line";
  }

  MtxHeader header_;
  MtxLines lines_;
  std::uint32_t array_row_;
  std::uint32_t array_column_ = 0;
  bool mirrored_down_ = false;
  bool mirrored_up_ = false;
};

// Mirroring would double an entry that the file gives on both sides of the diagonal.
template <class T>
void refuse_mirrored_pairs(MtxHeader header, const MtxLines& lines) {
  header.symmetry = Symmetry::general;
  SpoolVector<std::pair<std::uint32_t, std::uint32_t>> above;
  MtxEntries<T>(header, lines).for_each([&](const SparseEntry<T>& entry) {
    if (entry.row < entry.column && entry.value != 0) above.emplace_back(entry.column, entry.row);
  });
  std::ranges::sort(above);
  MtxEntries<T> entries(header, lines);
  entries.for_each([&](const SparseEntry<T>& entry) {
    if (entry.value == 0 || !std::ranges::binary_search(above, std::pair(entry.row, entry.column)))
      return;
    entries.refuse("both triangles of a symmetric matrix give this entry",
                   "keep one triangle, or declare the matrix general");
  });
}

template <class T>
Source read_coordinates(const MtxHeader& header, const MtxLines& lines) {
  SparseAssembly<T> assembly(lines.file.path, header.shape,
                             header.entries * (header.symmetry == Symmetry::general ? 1 : 2));
  MtxEntries<T> entries(header, lines);
  entries.for_each([&](const SparseEntry<T>& entry) { assembly.add(entry); });
  if (entries.mirrored_both_ways()) refuse_mirrored_pairs<T>(header, lines);
  return std::move(assembly).finish();
}

template <class T>
Source read_array(const MtxHeader& header, const MtxLines& lines) {
  const Shape& shape = header.shape;
  SpoolVector<T> values(shape.rows * shape.cols);
  MtxEntries<T>(header, lines).for_each([&](const SparseEntry<T>& entry) {
    values[(entry.column * shape.rows) + entry.row] = entry.value;
  });
  return source_of(
      StoredArray{.shape = shape, .items = std::move(values).into_bytes(), .column_major = true});
}

template <class T>
Source read_values(const MtxHeader& header, const MtxLines& lines) {
  return header.shape.sparse ? read_coordinates<T>(header, lines) : read_array<T>(header, lines);
}

}  // namespace

MatrixFile open_mtx(const std::string& path, const Bytes& content) {
  const std::string_view text = without_byte_order_mark(as_text(content));
  MtxLines lines{{path, text, {{path, text}}, content}, text};
  const MtxHeader header = read_mtx_header(lines);
  return {header.shape, false, [header, lines] {
            return header.shape.element == Element::int64 ? read_values<std::int64_t>(header, lines)
                                                          : read_values<double>(header, lines);
          }};
}

}  // namespace firstk
