#include "python/native/arrays.h"

#include <memory>
#include <tuple>

#include "lib/base/spool.h"
#include "lib/io/numpy/npy_dtype.h"
#include "lib/matrix/mapped_rows.h"
#include "master/api/matrix_data.h"
#include "python/native/gil.h"

namespace firstk::python {
namespace {

Bytes bytes_of(const py::array& array) {
  return Bytes(
      {static_cast<const std::byte*>(array.data()), static_cast<std::size_t>(array.nbytes())});
}

NpyDtype dtype_of(const py::array& array, const std::string& name) {
  if (array.dtype().is(py::dtype::of<double>())) return {Element::float64, sizeof(double)};
  if (array.dtype().is(py::dtype::of<float>())) return {Element::float32, sizeof(float)};
  return find_npy_dtype(name, array.dtype().attr("str").cast<std::string>());
}

// Other types and orders are converted a piece at a time, as they are sent.
Borrowed borrow_dense(const py::array& array, std::string name,
                      std::shared_ptr<const WatchedFile> file = nullptr) {
  const NpyDtype dtype = dtype_of(array, name);
  const Shape shape{static_cast<std::size_t>(array.shape(0)),
                    array.ndim() == 1 ? 1 : static_cast<std::size_t>(array.shape(1)),
                    dtype.element};
  const bool column_major = (array.flags() & py::array::c_style) == 0;
  const StoredArray stored{shape, bytes_of(array), column_major, dtype.load, dtype.item_size};
  return [stored, name = std::move(name), file = std::move(file)] {
    return Factor{file ? source_of(stored, file) : source_of(stored), name};
  };
}

Borrowed borrow_sparse(py::handle matrix, std::string name) {
  const auto part = [&](const char* field) { return matrix.attr(field).cast<py::array>(); };
  const auto [rows, cols] = matrix.attr("shape").cast<std::tuple<std::size_t, std::size_t>>();
  const detail::MatrixData data{static_cast<detail::Scalar>(dtype_of(part("values"), name).element),
                                rows,
                                cols,
                                matrix.attr("by_columns").cast<bool>(),
                                part("values").data(),
                                static_cast<const std::uint64_t*>(part("offsets").data()),
                                static_cast<const std::uint32_t*>(part("indices").data())};
  return [data, name = std::move(name)] { return factor_of(data, name); };
}

}  // namespace

Borrowed borrow(py::handle matrix, std::string name) {
  if (py::isinstance<py::array>(matrix)) {
    return borrow_dense(py::reinterpret_borrow<py::array>(matrix), std::move(name));
  }
  if (!py::hasattr(matrix, "file")) return borrow_sparse(matrix, std::move(name));
  return borrow_dense(matrix.attr("array").cast<py::array>(), std::move(name),
                      matrix.attr("file").cast<std::shared_ptr<WatchedFile>>());
}

py::array copy_mapped(const WatchedFile& file, const py::array& matrix) {
  const auto* first = static_cast<const std::byte*>(matrix.data());
  const py::ssize_t rows = matrix.shape(0);
  const py::ssize_t cols = matrix.shape(1);
  const py::ssize_t down = matrix.strides(0);
  const py::ssize_t across = matrix.strides(1);
  const py::ssize_t runs_in_row = across == matrix.itemsize() ? 1 : cols;
  const py::ssize_t run_bytes = matrix.itemsize() * (runs_in_row == 1 ? cols : 1);
  auto owned = std::make_unique<SpoolBuffer>(static_cast<std::size_t>(matrix.nbytes()));
  std::byte* items = owned->as<std::byte>().data();
  {
    const WithoutGil released;
    const auto start_of = [&](std::size_t index) {
      const auto run = static_cast<py::ssize_t>(index);
      return first + (run / runs_in_row * down) + (run % runs_in_row * across);
    };
    file.copy(rows * runs_in_row, run_bytes, start_of, items);
  }
  file.require_unchanged();
  const py::capsule owner(owned.get(), [](void* held) { delete static_cast<SpoolBuffer*>(held); });
  std::ignore = owned.release();
  return {matrix.dtype(), {rows, cols}, items, owner};
}

py::object to_numpy(Block block, bool flat) {
  auto owned = std::make_unique<Block>(std::move(block));
  const py::capsule owner(owned.get(), [](void* held) { delete static_cast<Block*>(held); });
  const Block& kept = *owned.release();
  const py::dtype dtype = with_type(kept.element, []<class T>(T) { return py::dtype::of<T>(); });
  const auto vector = [&](const py::dtype& type, const Bytes& bytes) {
    return py::array(type, {bytes.size() / static_cast<std::size_t>(type.itemsize())}, bytes.data(),
                     owner);
  };
  if (flat) return vector(dtype, kept.values);
  if (!kept.sparse) return py::array(dtype, {kept.rows, kept.cols}, kept.values.data(), owner);
  return py::make_tuple(py::make_tuple(kept.rows, kept.cols), vector(dtype, kept.values),
                        vector(py::dtype::of<std::int32_t>(), kept.columns),
                        vector(py::dtype::of<std::int64_t>(), kept.offsets));
}

}  // namespace firstk::python
