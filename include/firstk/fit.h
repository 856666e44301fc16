#pragma once

#include <optional>

#include "firstk/metrics.h"
#include "firstk/model.h"
#include "firstk/report.h"

namespace firstk {

struct Fit {
  Model model;
  /// With `objective` and `converged`. Its times, bytes, flops and events are those of this fit;
  /// the workers' speeds cover the cluster's whole life.
  Report report;
  /// Of the final model, on TrainOptions::validate.
  std::optional<Metrics> validation;
};

}  // namespace firstk
