#pragma once

#include "lib/base/time.h"
#include "lib/wire/terms.h"

namespace firstk {

/// The time in which the workers' summed speeds do a round's useful work once.
class IdealTime {
 public:
  void add_worker(const Pace& pace) { speed_ += pace.flops_per_second / pace.slowdown_over(); }

  /// 0 where they are unpaced.
  [[nodiscard]] Seconds of(double flops) const { return speed_ > 0 ? flops / speed_ : 0; }

 private:
  double speed_ = 0;
};

}  // namespace firstk
