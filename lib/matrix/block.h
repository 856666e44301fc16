#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "lib/base/bytes.h"

namespace firstk {

/// `gf256` is a byte that stands for an element of GF(2^8).
enum class Element : std::uint8_t { float64, float32, int64, gf256, last = gf256 };

template <class T>
inline constexpr Element element_of = std::is_same_v<T, double>         ? Element::float64
                                      : std::is_same_v<T, float>        ? Element::float32
                                      : std::is_same_v<T, std::uint8_t> ? Element::gf256
                                                                        : Element::int64;

/// Calls `function` with a zero of the element's C++ type, which must be a number.
template <class Function>
decltype(auto) with_number_type(Element element, Function function) {
  if (element == Element::gf256) throw std::logic_error("GF(2^8) was taken for numbers");
  if (element == Element::float64) return function(double{});
  if (element == Element::float32) return function(float{});
  return function(std::int64_t{});
}

/// The same for any element.
template <class Function>
decltype(auto) with_type(Element element, Function function) {
  if (element == Element::gf256) return function(std::uint8_t{});
  return with_number_type(element, function);
}

constexpr std::size_t size_of(Element element) {
  if (element == Element::gf256) return 1;
  return element == Element::float32 ? 4 : 8;
}
std::string_view name_of(Element element);

/// BLAS and the column indices of sparse blocks count in 32 bits.
inline constexpr std::size_t max_dimension = std::numeric_limits<std::int32_t>::max();

/// Rows [begin, end).
struct RowRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

/// What a matrix is, without its values.
struct Shape {
  std::size_t rows = 0;
  std::size_t cols = 0;
  Element element = Element::float64;
  bool sparse = false;

  bool operator==(const Shape&) const = default;
};

/// The stored entries of one row. In a dense row `columns` is empty.
template <class T>
struct Row {
  std::span<const T> values;
  std::span<const std::uint32_t> columns;

  [[nodiscard]] std::size_t column(std::size_t entry) const {
    return columns.empty() ? entry : columns[entry];
  }
};

/// An immutable matrix in memory: dense in row-major order, or compressed sparse rows with
/// ascending columns. Copies and slices share their memory.
struct Block : Shape {
  Bytes values;
  Bytes columns;  ///< Sparse only: a uint32 per value.
  Bytes offsets;  ///< Sparse only: rows + 1 uint64. Row i starts at offsets[i] - offsets[0].

  /// How many values the rows before `row` store.
  [[nodiscard]] std::size_t entries_before(std::size_t row) const {
    if (!sparse) return row * cols;
    const auto starts = offsets.as<std::uint64_t>();
    return starts[row] - starts[0];
  }

  [[nodiscard]] std::size_t entries() const { return entries_before(rows); }
  [[nodiscard]] std::size_t bytes() const {
    return values.size() + columns.size() + offsets.size();
  }

  template <class T>
  [[nodiscard]] Row<T> row(std::size_t index) const {
    const std::size_t first = entries_before(index);
    const std::size_t count = entries_before(index + 1) - first;
    if (!sparse) return {values.as<T>().subspan(first, count), {}};
    return {values.as<T>().subspan(first, count),
            columns.as<std::uint32_t>().subspan(first, count)};
  }

  [[nodiscard]] Block slice(RowRange range) const;

  /// Whether sizes, offsets and columns agree. For blocks that come from outside the process.
  [[nodiscard]] bool well_formed() const;
};

Block dense_block(Element element, std::size_t rows, std::size_t cols, Bytes values);

/// A block of this form that has no rows.
inline Block without_rows(const Shape& form) {
  Block none{{0, form.cols, form.element, form.sparse}};
  if (none.sparse) none.offsets = Bytes::adopt(std::vector<std::uint64_t>{0});
  return none;
}

template <class T>
Block dense_block(std::size_t rows, std::size_t cols, std::vector<T> values) {
  return dense_block(element_of<T>, rows, cols, Bytes::adopt(std::move(values)));
}

/// Builds a sparse block row by row.
template <class T>
struct SparseRows {
  std::vector<T> values;
  std::vector<std::uint32_t> columns;
  std::vector<std::uint64_t> offsets{0};

  void add(std::size_t column, T value) {
    columns.push_back(static_cast<std::uint32_t>(column));
    values.push_back(value);
  }

  void end_row() { offsets.push_back(values.size()); }

  Block finish(std::size_t cols) && {
    return {{offsets.size() - 1, cols, element_of<T>, true},
            Bytes::adopt(std::move(values)),
            Bytes::adopt(std::move(columns)),
            Bytes::adopt(std::move(offsets))};
  }
};

}  // namespace firstk
