#pragma once

#include "lib/base/time.h"

namespace firstk {

/// When a piece of work may count as done, at the speed and slowness that the master set.
struct Pacing {
  /// Its length at the paced speed. Negative where the worker is unpaced.
  Seconds paced = -1;
  double slowdown = 1;
  Time start = 0;
  /// The measured time of its arithmetic so far.
  Seconds computing = 0;

  static Pacing of(double flops, double flops_per_second, double slowdown, Time start) {
    return {flops_per_second > 0 ? flops / flops_per_second : -1, slowdown, start};
  }

  [[nodiscard]] Seconds unslowed_time() const { return paced >= 0 ? paced : computing; }
  [[nodiscard]] Time deadline() const { return start + (slowdown * unslowed_time()); }

  /// Whether it is under way and not merely held back by injected slowness.
  [[nodiscard]] bool progressing(Time now) const { return now < start + unslowed_time(); }

  /// The part that counts as done, when the arithmetic has got to `fraction`.
  [[nodiscard]] double done_by(Time now, double fraction) const {
    const Seconds allowed = deadline() - start;
    const double waited = allowed > 0 && now < deadline() ? (now - start) / allowed : 1;
    if (paced < 0) return fraction * waited;  // Its time covers only the slices so far.
    return waited < fraction ? waited : fraction;
  }
};

}  // namespace firstk
