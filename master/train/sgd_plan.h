#pragma once

#include "lib/optimize/sgd.h"
#include "master/train/solver.h"

namespace firstk {

struct SgdPlan {
  SgdSchedule schedule;
  double batch_fraction = 1;
};

/// The options, with what they leave open chosen from the data. The gradients in a step may be
/// spread over `staleness` steps.
SgdPlan plan_sgd(const SolverTask& task, std::size_t staleness);

/// Measures the objective at the end of a fit, and tries for a few steps to lower it.
/// Throws RunError where the fit has diverged.
Solution judge(const SolverTask& task, const SgdPlan& plan, const std::vector<double>& x);

}  // namespace firstk
