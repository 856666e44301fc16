#pragma once

#include "lib/model/formulation.h"
#include "lib/model/gradient_spec.h"
#include "lib/optimize/sgd.h"

namespace firstk {

/// The optimiser that every member of a team runs.
struct OptimizerSpec {
  static constexpr std::string_view kind = "optimizer";

  enum class Method : std::uint8_t { sgd, admm, last = admm };

  Method method = Method::sgd;
  GradientSpec gradient;
  Formulation formulation;
  /// Of all rows.
  double total_weight = 0;
  SgdSchedule schedule;
  /// ADMM stops once its residuals are below this part of the objective.
  double tolerance = 0;
  static auto fields(auto& m) {
    return std::tie(m.method, m.gradient, m.formulation, m.total_weight, m.schedule.steps,
                    m.schedule.learning_rate, m.schedule.momentum, m.schedule.decay, m.tolerance);
  }
};

}  // namespace firstk
