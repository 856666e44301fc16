#pragma once

#include <optional>
#include <string_view>

#include "lib/base/option_names.h"
#include "master/jobs/train/solver.h"

namespace firstk {

struct Verdict {
  double objective = 0;
  /// Whether that is not finite, or far above the objective at the start.
  bool diverged = false;
  /// An objective that is lower by more than the tolerance, where one was found.
  std::optional<double> reachable;
  /// Whether it has found that there is no optimum.
  bool separated = false;
};

/// Measures the objective at the end of a fit, and tries to lower it: by L-BFGS, and by Newton's
/// method where the gradient then still leaves room for a gap above `tol`. Each try is a pass of
/// the workers over all rows.
Verdict verify_optimum(const SolverTask& task, const std::vector<double>& x, double tol);

/// The solution at x, with the verdict's objective. Only separated classes give it a shortfall.
Solution solution_at(const Problem& problem, const std::vector<double>& x, const Verdict& verdict);

}  // namespace firstk
