#pragma once

#include "lib/optimize/lbfgs.h"
#include "master/jobs/train/solver.h"

// Cheap rounds that come before the steps of `auto`. They do not count as steps.

namespace firstk {

/// A point from which a fit goes on.
struct HeadStart {
  /// In the problem's coordinates.
  Vector x;
  /// The objective at the problem's own start, or 0 where that is not known.
  double first_value = 0;
  /// Of the last round over all rows and features, which the fit need not repeat. Empty unless that
  /// was at x.
  Vector gradient;
  double loss = 0;
  Lbfgs::Memory memory;

  /// The objective over all rows and features. Each call leaves its round in `gradient` and `loss`.
  Objective whole_objective(const SolverTask& task) {
    return task.problem.objective([this, &task](Vector parameters, std::span<double> of_loss) {
      loss = task.resident.mean_gradient(std::move(parameters), 0, 1, of_loss);
      gradient.assign(of_loss.begin(), of_loss.end());
      return loss;
    });
  }
};

/// Under an L1 penalty, most weights of a wide sparse model stay 0. This fits only those that may
/// not, so that the rounds and the optimiser have short vectors. Now and then, a round over all
/// features shows which to add. It returns nothing for any other problem.
std::optional<HeadStart> fit_working_sets(const SolverTask& task, double tol);

/// Where the rows are many for each parameter, a sample of them has nearly the same optimum and
/// curvature. This fits one, and returns nothing where that would not pay or has misled.
std::optional<HeadStart> fit_sample(const SolverTask& task);

}  // namespace firstk
