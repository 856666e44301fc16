#include "lib/io/common/stacked_matrix.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/matrix/spooled_rows.h"

namespace firstk {
namespace {

Source stack_dense(const Shape& shape, std::span<const MatrixFile> files) {
  const SpoolBuffer values(shape.rows * shape.cols * size_of(shape.element));
  std::byte* next = values.as<std::byte>().data();
  for (const MatrixFile& file : files) {
    converted(file.load(), shape.element, false)
        ->for_each_piece([&](std::size_t /*row*/, const Block& piece) {
          next = std::copy_n(piece.values.data(), piece.values.size(), next);
        });
  }
  return source_of(dense_block(shape.element, shape.rows, shape.cols, values.bytes()));
}

template <class T>
Source stack_sparse_rows(const Shape& shape, std::span<const MatrixFile> files) {
  std::vector<Source> sources;
  std::size_t entries = 0;
  for (const MatrixFile& file : files) {
    entries += sources.emplace_back(converted(file.load(), shape.element, true))->entries();
  }
  SpooledRows<T> rows(shape.rows, entries);
  std::size_t next = 0;
  for (Source& source : sources) {
    std::exchange(source, nullptr)->for_each_piece([&](std::size_t /*row*/, const Block& piece) {
      for (std::size_t i = 0; i < piece.rows; ++i, ++next) {
        const Row<T> row = piece.row<T>(i);
        std::ranges::copy(row.values, rows.values.data() + rows.offsets[next]);
        std::ranges::copy(row.columns, rows.columns.data() + rows.offsets[next]);
        rows.offsets[next + 1] = rows.offsets[next] + row.values.size();
      }
    });
  }
  return source_of(std::move(rows).finish(shape.cols));
}

}  // namespace

MatrixFile stack_matrices(const InputParts& parts, std::vector<MatrixFile> files) {
  Shape shape = files.front().shape;
  shape.rows = 0;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const Shape& part = files[index].shape;
    if (part.cols != shape.cols) {
      fail<InputError>("{} has {} columns, but {} has {}; give only the parts of one input",
                       parts[index].name, part.cols, parts.front().name, shape.cols);
    }
    shape.rows += part.rows;
    shape.sparse = shape.sparse && part.sparse;
    if (part.element != shape.element) shape.element = Element::float64;
  }
  if (shape.rows > max_dimension) {
    fail<InputError>("{}: {} rows are above the limit of {}; give fewer parts", name_of(parts),
                     shape.rows, max_dimension);
  }
  const bool flat = std::ranges::all_of(files, &MatrixFile::one_dimensional);
  const bool has_labels = std::ranges::all_of(files, &MatrixFile::has_labels);
  auto load = [shape, files = std::move(files)] {
    if (!shape.sparse) return stack_dense(shape, files);
    return with_number_type(shape.element,
                            [&]<class T>(T) { return stack_sparse_rows<T>(shape, files); });
  };
  return {
      .shape = shape, .one_dimensional = flat, .load = std::move(load), .has_labels = has_labels};
}

}  // namespace firstk
