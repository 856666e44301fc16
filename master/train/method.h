#pragma once

#include "master/schemes/scheme.h"
#include "master/settings.h"
#include "master/train/solver.h"

namespace firstk {

/// How a fit will run.
struct Method {
  const Scheme& scheme;
  const Solver& solver;
  /// Without the data's sizes.
  GradientRequest request;
};

/// Checks all that needs no data. Throws InputError, also for options that would be ignored.
Method choose_method(const TrainOptions& options, const Settings& settings, bool custom = false);

}  // namespace firstk
