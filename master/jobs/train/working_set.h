#pragma once

#include "master/jobs/train/solver.h"

namespace firstk {

/// A point from which a fit goes on.
struct HeadStart {
  /// In the problem's coordinates.
  Vector x;
  /// The objective at the problem's own start, and 0 where that is x.
  double first_value = 0;
  /// Of the last round over all features, which the fit need not repeat. Empty unless that was at
  /// x.
  Vector gradient;
  double loss = 0;
};

/// Under an L1 penalty, most weights of a wide sparse model stay 0. This fits only those that may
/// not, so that the rounds and the optimiser have short vectors. Now and then, a round over all
/// features shows which to add. For any other problem, it returns the problem's start.
HeadStart fit_working_sets(const SolverTask& task, double tol);

}  // namespace firstk
