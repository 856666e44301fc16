#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/numpy/npy.h"
#include "lib/io/numpy/npy_dtype.h"
#include "lib/io/numpy/npy_header.h"

namespace firstk {
namespace {

Shape shape_of(const std::string& path, const NpyHeader& header, Element element) {
  const std::size_t rank = header.shape.size();
  if (rank != 1 && rank != 2) {
    fail<InputError>("{}: the array is {}-D; reshape it to 1-D or 2-D", path, rank);
  }
  for (const std::uint64_t length : header.shape) {
    if (length > max_dimension) {
      fail<InputError>("{}: the dimension {} is above the limit of {}; split the array", path,
                       length, max_dimension);
    }
  }
  return {header.shape[0], rank == 2 ? header.shape[1] : 1, element, false};
}

Bytes items_of(const std::string& path, const Bytes& content, std::size_t offset, Shape shape,
               std::size_t item_size) {
  const std::size_t count = shape.rows * shape.cols;  // Below 2^62, but its bytes may overflow.
  const std::size_t present = content.size() - offset;
  if (count > present / item_size) {
    fail<InputError>(
        "{}: the file is truncated: it holds {} of the {} values of a {} x {} array; copy or save "
        "it again",
        path, present / item_size, count, shape.rows, shape.cols);
  }
  return content.slice(offset, count * item_size);
}

void refuse_wrapped(const std::string& path, const RowSource& source) {
  source.for_each_piece([&](std::size_t first_row, const Block& piece) {
    const auto values = piece.values.as<std::int64_t>();
    const auto wrapped =
        std::find_if(values.begin(), values.end(), [](std::int64_t value) { return value < 0; });
    if (wrapped == values.end()) return;
    const auto index = static_cast<std::size_t>(wrapped - values.begin());
    fail<InputError>(
        "{}, row {}, column {}: {} is too large for int64; convert the array with astype(float)",
        path, first_row + (index / piece.cols) + 1, (index % piece.cols) + 1,
        static_cast<std::uint64_t>(*wrapped));
  });
}

}  // namespace

MatrixFile open_npy(const std::string& path, const Bytes& content) {
  const NpyHeader header = read_npy_header(path, as_text(content));
  const NpyDtype dtype = find_npy_dtype(path, header.dtype);
  const Shape shape = shape_of(path, header, dtype.element);
  const StoredArray array{
      .shape = shape,
      .items = items_of(path, content, header.data_offset, shape, dtype.item_size),
      .column_major = header.fortran_order,
      .load = dtype.load,
      .item_size = dtype.item_size};
  const auto load = [path, array, may_wrap = dtype.may_wrap] {
    Source source = source_of(array);
    if (may_wrap) refuse_wrapped(path, *source);
    return source;
  };
  return {.shape = shape,
          .one_dimensional = header.shape.size() == 1,
          .load = load,
          .boolean = dtype.boolean};
}

}  // namespace firstk
