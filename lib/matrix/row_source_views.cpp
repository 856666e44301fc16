#include <algorithm>
#include <cstring>

#include "lib/matrix/convert.h"
#include "lib/matrix/row_source.h"

// Other rows or columns of a source than it has itself.

namespace firstk {
namespace {

class NarrowedSource final : public RowSource {
 public:
  NarrowedSource(Source inner, std::span<const std::uint32_t> columns)
      : RowSource({inner->shape().rows, columns.size(), inner->shape().element, true}),
        inner_(std::move(inner)),
        new_column_(inner_->shape().cols) {
    for (std::uint32_t place = 0; place < columns.size(); ++place) {
      new_column_[columns[place]] = place;
    }
  }

  [[nodiscard]] Block read(RowRange rows) const override { return narrow(inner_->read(rows)); }
  [[nodiscard]] Block gather(std::span<const std::size_t> rows, BufferPool& pool) const override {
    return narrow(inner_->gather(rows, pool));
  }
  [[nodiscard]] Source transposed() const override {
    return source_of(transpose_sparse(read_all()));
  }
  [[nodiscard]] std::size_t entries_before(std::size_t row) const override {
    return inner_->entries_before(row);
  }

 private:
  [[nodiscard]] Block narrow(Block block) const {
    const Buffer columns(block.columns.size());
    const auto given = block.columns.as<std::uint32_t>();
    std::transform(given.begin(), given.end(), columns.as<std::uint32_t>().begin(),
                   [&](std::uint32_t column) { return new_column_[column]; });
    block.columns = columns.bytes();
    block.cols = shape().cols;
    return block;
  }

  Source inner_;
  std::vector<std::uint32_t> new_column_;
};

}  // namespace

Block RowSource::gather(std::span<const std::size_t> rows, BufferPool& pool) const {
  std::vector<std::uint64_t> offsets{0};
  for (const std::size_t row : rows) {
    offsets.push_back(offsets.back() + entries_before(row + 1) - entries_before(row));
  }
  const Buffer values = pool.take(offsets.back() * size_of(shape_.element));
  const Buffer columns = pool.take(shape_.sparse ? offsets.back() * sizeof(std::uint32_t) : 0);
  const auto put = [](const Bytes& part, const Buffer& all, std::size_t place) {
    if (part.size() > 0) std::memcpy(all.data() + place, part.data(), part.size());
  };
  Block next;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Block row = i == 0 ? read({rows[0], rows[0] + 1}) : std::move(next);
    // The processor cannot foresee a jump to a random row.
    next = i + 1 < rows.size() ? read({rows[i + 1], rows[i + 1] + 1}) : Block();
    prefetch(next.values);
    prefetch(next.columns);
    put(row.values, values, offsets[i] * size_of(shape_.element));
    put(row.columns, columns, offsets[i] * sizeof(std::uint32_t));
  }
  return {{rows.size(), shape_.cols, shape_.element, shape_.sparse},
          values.bytes(),
          columns.bytes(),
          shape_.sparse ? Bytes::adopt(std::move(offsets)) : Bytes()};
}

Source with_only_columns(Source sparse, std::span<const std::uint32_t> columns) {
  return std::make_shared<NarrowedSource>(std::move(sparse), columns);
}

}  // namespace firstk
