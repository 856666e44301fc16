#include "lib/matrix/mapped_rows.h"

#include <utility>

#include "lib/base/input_watch.h"

namespace firstk {
namespace {

class MappedSource final : public RowSource {
 public:
  MappedSource(StoredArray array, std::shared_ptr<const WatchedFile> file)
      : RowSource(array.shape), array_(std::move(array)), file_(std::move(file)) {
    if (array_.load == nullptr) array_.item_size = size_of(shape().element);
    if (shape().rows == 1 || shape().cols == 1) array_.column_major = false;
  }

  [[nodiscard]] Block read(RowRange rows) const override {
    const Buffer items(rows.size() * row_bytes());
    const std::size_t runs = array_.column_major ? shape().cols : 1;
    file_->copy(
        runs, runs == 0 ? 0 : items.size() / runs,
        [&](std::size_t column) { return item(rows.begin, column); }, items.data());
    return block_of(items, rows.size(), array_.column_major);
  }

  [[nodiscard]] Block gather(std::span<const std::size_t> rows, BufferPool& pool) const override {
    const Buffer items = pool.take(rows.size() * row_bytes());
    const std::size_t runs_in_row = array_.column_major ? shape().cols : 1;
    file_->copy(
        rows.size() * runs_in_row, array_.column_major ? array_.item_size : row_bytes(),
        [&](std::size_t run) { return item(rows[run / runs_in_row], run % runs_in_row); },
        items.data());
    return block_of(items, rows.size(), false);
  }

  [[nodiscard]] Source transposed() const override {
    StoredArray flipped = array_;
    std::swap(flipped.shape.rows, flipped.shape.cols);
    flipped.column_major = !flipped.column_major;
    return source_of(std::move(flipped), file_);
  }

 private:
  [[nodiscard]] std::size_t row_bytes() const { return shape().cols * array_.item_size; }

  [[nodiscard]] const std::byte* item(std::size_t row, std::size_t column) const {
    const std::size_t index =
        array_.column_major ? (column * shape().rows) + row : (row * shape().cols) + column;
    return array_.items.data() + (index * array_.item_size);
  }

  [[nodiscard]] Block block_of(const Buffer& items, std::size_t rows, bool column_major) const {
    InputWatch::add(file_);
    const Shape part{rows, shape().cols, shape().element};
    return source_of(StoredArray{part, items.bytes(), column_major, array_.load, array_.item_size})
        ->read_all();
  }

  StoredArray array_;
  std::shared_ptr<const WatchedFile> file_;
};

}  // namespace

Source source_of(StoredArray array, std::shared_ptr<const WatchedFile> file) {
  return std::make_shared<MappedSource>(std::move(array), std::move(file));
}

}  // namespace firstk
