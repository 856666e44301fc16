#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "lib/matrix/block.h"

namespace firstk {

class RowSource;
using Source = std::shared_ptr<const RowSource>;

/// A matrix whose rows can be read in any order, any number of times, from any thread.
class RowSource {
 public:
  explicit RowSource(Shape shape) : shape_(shape) {}
  virtual ~RowSource() = default;

  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// Shares the source's memory where that already has a block's form.
  [[nodiscard]] virtual Block read(RowRange rows) const = 0;
  [[nodiscard]] virtual Source transposed() const = 0;
  /// A copy of these rows, in this order.
  [[nodiscard]] virtual Block gather(std::span<const std::size_t> rows, BufferPool& pool) const;

  /// How many values the rows before `row` store.
  [[nodiscard]] virtual std::size_t entries_before(std::size_t row) const {
    return row * shape_.cols;
  }

  [[nodiscard]] std::size_t entries() const { return entries_before(shape_.rows); }
  [[nodiscard]] Block read_all() const { return read({0, shape_.rows}); }

  /// Reads the matrix from top to bottom, in pieces that fit the processor's cache.
  void for_each_piece(const std::function<void(std::size_t first_row, const Block&)>& visit) const;

 private:
  Shape shape_;
};

/// Converts `count` adjacent stored items, which may be unaligned, to the array's element type.
using ItemLoader = void (*)(const std::byte* items, std::size_t count, std::byte* elements);

/// A dense matrix as a file or a caller stores it.
struct StoredArray {
  Shape shape;
  Bytes items;
  bool column_major = false;
  /// Null where the items already have the element's type and the machine's byte order.
  ItemLoader load = nullptr;
  /// Bytes of a stored item. Needed only with `load`.
  std::size_t item_size = 0;
};

Source source_of(Block block);
Source source_of(StoredArray array);

/// `source` with another element type, or made dense, a piece at a time as it is read.
Source converted(Source source, Element element, bool sparse);

/// A sparse source with its columns renumbered. `columns` lists all that have entries, in order.
Source with_only_columns(Source sparse, std::span<const std::uint32_t> columns);

}  // namespace firstk
