#pragma once

#include <memory>

#include "lib/matrix/computation.h"

namespace firstk {

/// a·b for dense float64 or float32 blocks with no dimension of zero.
std::unique_ptr<Computation> start_blas_product(Block a, Block b);

/// Adds the lower triangle of AᵀA, by rows, where A is row-major with this many columns.
void add_blas_gram(std::span<const double> a, std::size_t cols, std::span<double> sums);

/// The same computation, with BLAS on one thread. Its threads change the order of its sums.
std::unique_ptr<Computation> on_one_blas_thread(std::unique_ptr<Computation> computation);

/// Affects the whole process, so only a worker may call it.
void set_blas_threads(int threads);

}  // namespace firstk
