#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/simulator/simulator.h"
#include "firstk/report.h"

namespace firstk::lab {

struct PlanOptions {
  /// Workers that must be able to be lost at one time.
  int least_tolerate = 0;
  /// Of one worker, in bytes.
  std::optional<double> memory;
  /// Whether to consider the schemes whose gradients are partial or stale.
  bool inexact = false;
  Scenario scenario{.master = MasterModel{}};
  /// Told of the part that is done.
  std::function<void(double)> on_progress;
};

/// What the simulator predicts for one setting.
struct Prediction {
  std::string scheme;
  /// Unset for a scheme that does not use it.
  std::optional<std::size_t> tolerate;
  /// Why it would not finish. The rest is then meaningless.
  std::string failure;
  /// Of distributing and of the rounds.
  Seconds seconds = 0;
  /// Over one copy of the data.
  double storage = 0;
  /// Of the largest share and the operand.
  double worker_bytes = 0;
  /// The part of the gradient that a step gets.
  double recovered_fraction = 1;

  [[nodiscard]] std::string flags(std::size_t workers) const;
};

struct Plan {
  std::size_t workers = 0;
  /// From the fastest to those that failed.
  std::vector<Prediction> predictions;
  /// Of those that fit in memory and are about as fast as any, the one that recovers most, and then
  /// stores least.
  std::size_t recommended = 0;
};

/// Replays the report's speeds under each scheme and redundancy. Throws InputError for a report or
/// a demand that allows no plan.
Plan plan(const Report& report, const PlanOptions& options = {});

/// The bytes a second at which the run sent its data, where that was enough to tell.
std::optional<double> measured_bandwidth(const Report& report);

}  // namespace firstk::lab
