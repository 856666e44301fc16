#include "worker/tasks/runner.h"

#include <algorithm>

namespace firstk {

void Runner::begin(Work work, double flops_per_second, double slowdown, Time ready, Then then) {
  running_.emplace(std::move(work), flops_per_second, slowdown, std::max(ready, last_deadline_));
  then_ = std::move(then);
}

void Runner::cancel(Time now) {
  if (!running_) return;
  effort_.flops += running_->work().flops * running_->done_by(now);
  effort_.busy += std::min(now, running_->deadline()) - running_->start();
  last_deadline_ = now;
  running_.reset();
  then_ = nullptr;
}

void Runner::compute(Time now) {
  if (running_) running_->compute(now);
}

void Runner::poll(Time now) {
  if (!running_ || !running_->poll(now)) return;
  const PacedWork done = std::move(*running_);
  running_.reset();
  last_deadline_ = done.deadline();
  effort_.flops += done.work().flops;
  effort_.busy += last_deadline_ - done.start();
  std::exchange(then_, nullptr)(done.work().computation->result(), now);
}

}  // namespace firstk
