#pragma once

#include <optional>

#include "master/train/problem.h"

namespace firstk {

struct Verdict {
  double objective = 0;
  /// Whether that is not finite, or far above the objective at the start.
  bool diverged = false;
  /// An objective that is lower by more than the tolerance, where one was found.
  std::optional<double> reachable;
};

/// Measures the objective at the end of a fit, and tries to lower it: by L-BFGS, and by Newton's
/// method where the gradient then still leaves room for a gap above `tol`. The master
/// does so alone: no scheme has to give an exact sum for it, and no straggler can hold it up.
Verdict judge(const Problem& problem, const std::vector<double>& x, double tol);

}  // namespace firstk
