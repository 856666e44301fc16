#pragma once

#include <deque>
#include <span>
#include <vector>

#include "lib/wire/terms.h"

namespace firstk {

/// Tells from the rounds whether stragglers cost enough to be worth another copy of the data, and
/// which workers stay slow or fast.
class StragglerWatch {
 public:
  /// `efforts` has what each worker has done in a round that took `seconds`. `cost_of_copy` is the
  /// time that it takes to send the data once. Returns whether `speeds` has changed.
  bool observe(std::span<const Effort> efforts, Seconds seconds, Seconds cost_of_copy);

  /// Each worker's lasting speed, relative to the usual one. Empty while no copy is wanted.
  [[nodiscard]] const std::vector<double>& speeds() const { return speeds_; }

 private:
  [[nodiscard]] double lasting_speed(WorkerId worker) const;

  /// The time that the latest rounds would have saved, had all workers been busy to their end,
  /// and how many such rounds there were. Both fade in calm rounds.
  Seconds lost_ = 0;
  double rounds_with_loss_ = 0;
  /// The relative speeds in the latest rounds, for each worker.
  std::vector<std::deque<double>> history_;
  std::vector<double> speeds_;
};

}  // namespace firstk
