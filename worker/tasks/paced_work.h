#pragma once

#include <utility>

#include "lib/base/time.h"
#include "worker/tasks/workload.h"

namespace firstk {

/// Work that is under way. It counts as done only as the master's pace and slowness allow.
class PacedWork {
 public:
  /// A speed of 0 is unpaced.
  PacedWork(Work work, double flops_per_second, double slowdown, Time start)
      : work_(std::move(work)),
        paced_(flops_per_second > 0 ? work_.flops / flops_per_second : -1),
        slowdown_(slowdown),
        start_(start) {}

  [[nodiscard]] const Work& work() const { return work_; }
  [[nodiscard]] Time start() const { return start_; }
  [[nodiscard]] Time deadline() const { return start_ + (slowdown_ * unslowed_time()); }

  [[nodiscard]] bool can_compute() const { return fraction_ < 1; }

  /// Does one slice of arithmetic. The next call of `poll` says when it ended.
  void compute(Time now) {
    slice_start_ = now;
    fraction_ = work_.computation->advance();
  }

  /// Returns whether it is done.
  [[nodiscard]] bool poll(Time now) {
    if (slice_start_ != never) computing_ += now - std::exchange(slice_start_, never);
    return now >= next_poll();
  }

  [[nodiscard]] Time next_poll() const { return can_compute() ? never : deadline(); }

  /// Whether it is not merely held back by injected slowness.
  [[nodiscard]] bool progressing(Time now) const { return now < start_ + unslowed_time(); }

  /// The part that counts as done.
  [[nodiscard]] double done_by(Time now) const {
    const Seconds allowed = deadline() - start_;
    const double waited = allowed > 0 && now < deadline() ? (now - start_) / allowed : 1;
    if (paced_ < 0) return fraction_ * waited;  // Its time covers only the slices so far.
    return waited < fraction_ ? waited : fraction_;
  }

 private:
  [[nodiscard]] Seconds unslowed_time() const { return paced_ >= 0 ? paced_ : computing_; }

  Work work_;
  /// Its length at the paced speed. Negative where the worker is unpaced.
  Seconds paced_;
  double slowdown_;
  Time start_;
  /// How far the arithmetic has got, and its measured time.
  double fraction_ = 0;
  Seconds computing_ = 0;
  Time slice_start_ = never;
};

}  // namespace firstk
