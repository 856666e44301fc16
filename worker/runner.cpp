#include "worker/runner.h"

#include <algorithm>

namespace firstk {

void Runner::begin(Work work, double flops_per_second, double slowdown, Time ready, Then then) {
  const Pacing pacing =
      Pacing::of(work.flops, flops_per_second, slowdown, std::max(ready, last_deadline_));
  running_ = {std::move(work), pacing, std::move(then)};
}

void Runner::cancel(Time now) {
  if (!running_) return;
  const Pacing& pacing = running_->pacing;
  effort_.flops += running_->work.flops * pacing.done_by(now, running_->fraction);
  effort_.busy += std::min(now, pacing.deadline()) - pacing.start;
  last_deadline_ = now;
  slice_start_ = never;
  running_.reset();
}

void Runner::compute(Time now) {
  if (!running_) return;
  slice_start_ = now;
  running_->fraction = running_->work.computation->advance();
}

void Runner::poll(Time now) {
  if (!running_) return;
  if (slice_start_ != never) running_->pacing.computing += now - std::exchange(slice_start_, never);
  if (now < next_poll()) return;
  const Running done = std::move(*running_);
  running_.reset();
  last_deadline_ = done.pacing.deadline();
  effort_.flops += done.work.flops;
  effort_.busy += last_deadline_ - done.pacing.start;
  done.then(done.work.computation->result(), now);
}

}  // namespace firstk
