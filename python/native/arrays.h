#pragma once

#include <pybind11/numpy.h>

#include <functional>
#include <string>

#include "lib/base/watched_file.h"
#include "master/jobs/matmul/factor.h"

namespace firstk::python {

namespace py = pybind11;

/// Needs no GIL, since checking and transposing take a while. Throws InputError.
using Borrowed = std::function<Factor()>;

/// Borrows the memory of a matrix as `_arrays.py` prepares it, or of a vector as a column.
/// Throws InputError.
Borrowed borrow(py::handle matrix, std::string name);

/// A copy in C order of a matrix that lies in a mapping of `file`, with any strides. Throws
/// InputError.
py::array copy_mapped(const WatchedFile& file, const py::array& matrix);

/// An array, or the shape and three arrays of compressed rows. They share the block's memory.
/// `flat` makes a vector of a dense column.
py::object to_numpy(Block block, bool flat = false);

}  // namespace firstk::python
