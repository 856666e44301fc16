#pragma once

#include <functional>
#include <span>

#include "lib/matrix/block.h"

namespace firstk {

/// Gets the scores of a few rows, one row after the other. It replaces the first scores of each row
/// by the factors with which that row is added to the sums.
using RowStep = std::function<void(RowRange rows, std::span<double> scores)>;

/// For a step that takes one row and its scores.
template <class Step>
RowStep row_by_row(Step step) {
  return [step](RowRange rows, std::span<double> scores) {
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const std::size_t each = scores.size() / rows.size();
      step(rows.begin + i, scores.subspan(i * each, each));
    }
  };
}

/// The one pass over the rows that a linear model needs. With x a row followed by a 1:
///   scores = parameters · x,   then `step`,   then sums += slopes · xᵀ.
/// `parameters` and `sums` are row-major, with features + 1 columns. `sums` has no more rows than
/// `parameters`, and may have none. The bits of the result do not depend on where anything lies
/// in memory, which BLAS does not promise.
void linear_pass(const Block& features, std::span<const double> parameters, const RowStep& step,
                 std::span<double> sums);

}  // namespace firstk
