#pragma once

#include "lib/optimize/sgd.h"
#include "master/jobs/train/solver.h"

namespace firstk {

struct SgdPlan {
  SgdSchedule schedule;
  double batch_fraction = 1;
};

/// The options, with what they leave open chosen from the data. The gradients in a step may be
/// spread over `staleness` steps.
SgdPlan plan_sgd(const SolverTask& task, std::size_t staleness);

}  // namespace firstk
