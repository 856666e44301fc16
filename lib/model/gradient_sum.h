#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "lib/matrix/computation.h"
#include "lib/model/row_function.h"

namespace firstk {

struct GradientTerm {
  Examples examples;
  double coefficient = 1;
};

/// Numbers that are summed over rows.
struct RowSum {
  std::size_t size = 0;
  /// About how many stored values a slice should have, to repay clearing and adding all the sums.
  std::size_t slice_entries = 0;
  /// Must be safe to call from several threads at once.
  std::function<void(const Examples&, std::span<double> sums)> add;
};

/// Σ coefficient · sums over the terms, as one row. Its bits do not depend on `threads`.
std::unique_ptr<Computation> start_row_sum(RowSum sum, const std::vector<GradientTerm>& terms,
                                           std::size_t threads);

/// Σ coefficient · (gradient, value) over the terms: one row, with the value last. Its bits do not
/// depend on `threads`. `parameters` is dense float64. Given a direction, it sums the
/// Hessians' products with that instead, and the value is 0.
std::unique_ptr<Computation> start_gradient_sum(std::shared_ptr<const RowFunction> function,
                                                const std::vector<GradientTerm>& terms,
                                                Block parameters, std::size_t threads,
                                                std::vector<double> direction = {});

}  // namespace firstk
