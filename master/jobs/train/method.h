#pragma once

#include "master/jobs/train/solver.h"
#include "master/schemes/scheme.h"
#include "master/settings.h"

namespace firstk {

/// How a fit will run.
struct Method {
  const Scheme& scheme;
  const Solver& solver;
  /// Without the data's sizes.
  GradientRequest request;
};

/// Throws InputError for an option that only some schemes take, and none of these.
void refuse_options_of_other_schemes(TrainOptions options, std::span<const Scheme* const> chosen);

/// The options for this scheme, without those that only others take.
TrainOptions only_for(const Scheme& scheme, TrainOptions options);

/// Checks all that needs no data. Throws InputError, also for options that would be ignored.
Method choose_method(const TrainOptions& options, const Settings& settings, bool custom = false);

}  // namespace firstk
