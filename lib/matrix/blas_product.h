#pragma once

#include <memory>

#include "lib/matrix/computation.h"

namespace firstk {

// Rounding errors of equal terms add up. To keep the accuracy that we promise in float32, BLAS sums
// only this many terms at a time (gemv in several lanes), and longer sums go on in float64.
inline constexpr std::size_t deepest_sgemm = 512;
inline constexpr std::size_t deepest_sgemv = 1024;
inline constexpr std::size_t longest_float32_sum = 16384;

/// a·b for dense float64 or float32 blocks with no dimension of zero.
std::unique_ptr<Computation> start_blas_product(Block a, Block b);

/// Adds the lower triangle of AᵀA, by rows, where A is row-major with this many columns.
void add_blas_gram(std::span<const double> a, std::size_t cols, std::span<double> sums);

/// The same computation, with BLAS on one thread. Its threads change the order of its sums.
std::unique_ptr<Computation> on_one_blas_thread(std::unique_ptr<Computation> computation);

/// Affects the whole process, so only a worker may call it.
void set_blas_threads(int threads);

}  // namespace firstk
