#include "lib/matrix/row_source.h"

#include <algorithm>
#include <cstring>

#include "lib/base/file_mapping.h"
#include "lib/base/interruption.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/mapped_rows.h"

namespace firstk {
namespace {

class SparseSource final : public RowSource {
 public:
  explicit SparseSource(Block block) : RowSource(block), block_(std::move(block)) {}

  [[nodiscard]] Block read(RowRange rows) const override { return block_.slice(rows); }
  [[nodiscard]] Source transposed() const override { return source_of(transpose_sparse(block_)); }
  [[nodiscard]] std::size_t entries_before(std::size_t row) const override {
    return block_.entries_before(row);
  }

  // A sparse row is short, so the wait for its memory would cost more than the copy.
  [[nodiscard]] Block gather(std::span<const std::size_t> rows, BufferPool& pool) const override {
    constexpr std::size_t runs_ahead = 8;
    const std::size_t size = size_of(block_.element);
    std::vector<std::uint64_t> offsets(rows.size() + 1);
    // The entries of each run of consecutive rows.
    std::vector<RowRange> runs;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const RowRange next{block_.entries_before(rows[i]), block_.entries_before(rows[i] + 1)};
      offsets[i + 1] = offsets[i] + next.size();
      if (runs.empty() || runs.back().end != next.begin) runs.push_back(next);
      runs.back().end = next.end;
    }
    const auto gather_array = [&](const Bytes& all, std::size_t width) {
      const Buffer chosen = pool.take(offsets.back() * width);
      const auto part = [&](std::size_t i) {
        return all.view().subspan(runs[i].begin * width, runs[i].size() * width);
      };
      std::byte* place = chosen.data();
      for (std::size_t i = 0; i < runs.size(); ++i) {
        if (i + runs_ahead < runs.size()) prefetch(Bytes(part(i + runs_ahead)));
        place = std::ranges::copy(part(i), place).out;
      }
      return chosen.bytes();
    };
    Block chosen{{rows.size(), block_.cols, block_.element, true},
                 gather_array(block_.values, size),
                 gather_array(block_.columns, sizeof(std::uint32_t))};
    chosen.offsets = Bytes::adopt(std::move(offsets));
    return chosen;
  }

 private:
  Block block_;
};

class ArraySource final : public RowSource {
 public:
  explicit ArraySource(StoredArray array) : RowSource(array.shape), array_(std::move(array)) {
    if (array_.load == nullptr) array_.item_size = size_of(shape().element);
    if (shape().rows == 1 || shape().cols == 1) array_.column_major = false;
  }

  [[nodiscard]] Block read(RowRange rows) const override {
    return dense_block(shape().element, rows.size(), shape().cols, values_of(rows));
  }

  [[nodiscard]] Source transposed() const override {
    StoredArray flipped = array_;
    std::swap(flipped.shape.rows, flipped.shape.cols);
    flipped.column_major = !flipped.column_major;
    return source_of(std::move(flipped));
  }

 private:
  [[nodiscard]] Bytes values_of(RowRange rows) const {
    const std::size_t first = rows.begin * shape().cols;
    const std::size_t count = rows.size() * shape().cols;
    const std::size_t size = size_of(shape().element);
    if (count == 0) return {};
    const bool aligned = reinterpret_cast<std::uintptr_t>(array_.items.data()) % size == 0;
    if (!array_.column_major && array_.load == nullptr && aligned) {
      return array_.items.slice(first * size, count * size);
    }
    const Buffer values(count * size);
    if (array_.column_major) {
      with_type(shape().element, [&]<class T>(T) { gather_columns(rows, values.as<T>()); });
    } else {
      load(first, count, values.data());
    }
    return values.bytes();
  }

  void load(std::size_t first, std::size_t count, void* elements) const {
    const std::byte* items = array_.items.data() + (first * array_.item_size);
    if (array_.load != nullptr) {
      array_.load(items, count, static_cast<std::byte*>(elements));
    } else {
      std::memcpy(elements, items, count * array_.item_size);
    }
  }

  // Goes tile by tile, so that both the reads and the writes use whole cache lines.
  template <class T>
  void gather_columns(RowRange rows, std::span<T> values) const {
    constexpr std::size_t side = 48;
    const std::size_t cols = shape().cols;
    std::vector<T> tile(side * side);
    for (std::size_t left = 0; left < cols; left += side) {
      const std::size_t width = std::min(side, cols - left);
      for (std::size_t top = 0; top < rows.size(); top += side) {
        const std::size_t height = std::min(side, rows.size() - top);
        for (std::size_t j = 0; j < width; ++j) {
          load(((left + j) * shape().rows) + rows.begin + top, height, &tile[j * side]);
        }
        for (std::size_t i = 0; i < height; ++i) {
          T* out = &values[((top + i) * cols) + left];
          for (std::size_t j = 0; j < width; ++j) out[j] = tile[(j * side) + i];
        }
      }
    }
  }

  StoredArray array_;
};

class ConvertedSource final : public RowSource {
 public:
  ConvertedSource(Source inner, Element element, bool sparse)
      : RowSource({inner->shape().rows, inner->shape().cols, element, sparse}),
        inner_(std::move(inner)) {}

  [[nodiscard]] Block read(RowRange rows) const override {
    const Block block = to_element(inner_->read(rows), shape().element);
    return shape().sparse ? block : to_dense(block);
  }

  [[nodiscard]] Source transposed() const override {
    return converted(inner_->transposed(), shape().element, shape().sparse);
  }

  [[nodiscard]] std::size_t entries_before(std::size_t row) const override {
    return shape().sparse ? inner_->entries_before(row) : RowSource::entries_before(row);
  }

 private:
  Source inner_;
};

}  // namespace

void RowSource::for_each_piece(
    const std::function<void(std::size_t first_row, const Block&)>& visit) const {
  constexpr std::size_t piece_entries = std::size_t{1} << 17U;
  if (shape_.rows == 0) return;
  const std::size_t height = 1 + (piece_entries / (1 + (entries() / shape_.rows)));
  for (std::size_t first = 0; first < shape_.rows; first += height) {
    InterruptionScope::poll();
    visit(first, read({first, std::min(shape_.rows, first + height)}));
  }
}

Source source_of(Block block) {
  if (block.sparse) return std::make_shared<SparseSource>(std::move(block));
  return source_of(StoredArray{.shape = block, .items = block.values});
}

Source source_of(StoredArray array) {
  auto file = reads_inputs_in_place() ? nullptr : input_mapped_at(array.items.data());
  if (file) return source_of(std::move(array), std::move(file));
  return std::make_shared<ArraySource>(std::move(array));
}

Source converted(Source source, Element element, bool sparse) {
  sparse = sparse && source->shape().sparse;
  if (element == source->shape().element && sparse == source->shape().sparse) return source;
  return std::make_shared<ConvertedSource>(std::move(source), element, sparse);
}

}  // namespace firstk
