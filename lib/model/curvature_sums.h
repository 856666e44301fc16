#pragma once

#include <span>

#include "lib/model/curvature_request.h"
#include "lib/model/examples.h"
#include "lib/model/loss_function.h"

namespace firstk {

/// Adds the lower triangle of AᵀA, by rows, where A is row-major with this many columns.
using AddGram = void (*)(std::span<const double> a, std::size_t cols, std::span<double> sums);

/// Adds what the request asks of these rows to `sums`. The request must suit the operand. A process
/// that has BLAS gives `add_gram`, which makes dense Hessians several times faster.
void add_curvature(const CurvatureRequest& request, const LossFunction& loss, const Block& operand,
                   const Examples& examples, std::span<double> sums, AddGram add_gram = nullptr);

}  // namespace firstk
