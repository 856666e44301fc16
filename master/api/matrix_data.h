#pragma once

#include "firstk/detail/matrix_data.h"
#include "master/jobs/matmul/factor.h"

namespace firstk {

/// Throws InputError for a sparse matrix whose indices are out of order or range.
Factor factor_of(const detail::MatrixData& data, std::string name);

detail::MatrixData data_of(Block block);

}  // namespace firstk
