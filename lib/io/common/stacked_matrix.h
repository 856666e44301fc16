#pragma once

#include "lib/io/matrix_file.h"

namespace firstk {

/// The matrices of the parts, one below the other. Parts of different types give
/// float64, and a dense one makes all dense. Throws InputError where their widths differ.
MatrixFile stack_matrices(const InputParts& parts, std::vector<MatrixFile> files);

}  // namespace firstk
