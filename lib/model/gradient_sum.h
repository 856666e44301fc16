#pragma once

#include <memory>
#include <vector>

#include "lib/matrix/computation.h"
#include "lib/model/row_function.h"

namespace firstk {

struct GradientTerm {
  Examples examples;
  double coefficient = 1;
};

/// Σ coefficient · (gradient, value) over the terms: one row, with the value last. Its bits do not
/// depend on `threads`. `parameters` is dense float64. Given a direction, it sums the
/// Hessians' products with that instead, and the value is 0.
std::unique_ptr<Computation> start_gradient_sum(std::shared_ptr<const RowFunction> function,
                                                const std::vector<GradientTerm>& terms,
                                                Block parameters, std::size_t threads,
                                                std::vector<double> direction = {});

}  // namespace firstk
