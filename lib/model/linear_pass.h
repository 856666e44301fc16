#pragma once

#include <functional>
#include <span>

#include "lib/matrix/block.h"

namespace firstk {

/// Turns a row's scores into its slopes, in place. The slopes are the first of them.
using RowStep = std::function<void(std::size_t row, std::span<double> scores)>;

/// The one pass over the rows that a linear model needs. With x a row followed by a 1:
///   scores = parameters · x,   then `step`,   then sums += slopes · xᵀ.
/// `parameters` and `sums` are row-major, with features + 1 columns. `sums` has no more rows than
/// `parameters`, and may have none. The bits of the result do not depend on where anything lies
/// in memory, which BLAS does not promise.
void linear_pass(const Block& features, std::span<const double> parameters, const RowStep& step,
                 std::span<double> sums);

}  // namespace firstk
