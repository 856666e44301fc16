#pragma once

#include "lib/optimize/second_order.h"

namespace firstk {

struct LassoStep {
  Vector step;
  /// How much lower the model is there than at a step of zero.
  double gain = 0;
  /// False where the search gave up before the minimum.
  bool optimal = true;
};

/// The step d that minimises ½‖Rd + q‖² + Σ l1[j]·|x[j] + d[j]|, given the columns of R.
/// Where it ends on zero, x[j] + d[j] is exactly 0.
LassoStep solve_lasso(Vectors columns, Vector q, const Vector& x, const Vector& l1);

}  // namespace firstk
