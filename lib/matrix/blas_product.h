#pragma once

#include <memory>

#include "lib/matrix/computation.h"

namespace firstk {

/// a·b for dense float64 or float32 blocks with no dimension of zero.
std::unique_ptr<Computation> start_blas_product(Block a, Block b);

/// Affects the whole process, so only a worker may call it.
void set_blas_threads(int threads);

}  // namespace firstk
