#include "worker/executor.h"

#include <algorithm>
#include <utility>

#include "lib/matrix/product.h"
#include "lib/wire/wire_error.h"

namespace firstk {

Executor::Executor(const ShareStore& store, Start start, Time now)
    : store_(store),
      start_(std::move(start)),
      last_deadline_(now),
      reply_{start_.round},
      reply_owed_(start_.units.empty()),
      last_reply_(now) {
  for (const UnitId unit : start_.units) queue_.push_back({unit, now});
}

void Executor::steer(const Steer& steer, Time now) {
  for (const UnitId unit : steer.cancel) {
    std::erase_if(queue_, [&](const Queued& queued) { return queued.unit == unit; });
    if (running_ && running_->unit == unit) drop_running(now);
  }
  for (const UnitId unit : steer.append) queue_.push_back({unit, now});
  // The master gives more work only to a worker that has shown that it is awake.
  if (!running_ && queue_.empty()) reply_owed_ = true;
}

bool Executor::can_compute() const {
  return running_ ? running_->fraction < 1 : first_ready() != queue_.end();
}

void Executor::compute(Time now) {
  if (!running_) running_ = begin_unit();
  slice_start_ = now;
  running_->fraction = running_->computation->advance();
}

std::optional<Reply> Executor::poll(Time now) {
  if (running_) {
    if (slice_start_ != never) running_->computing += now - std::exchange(slice_start_, never);
    if (running_->fraction == 1 && now >= deadline(*running_)) {
      last_deadline_ = deadline(*running_);
      reply_.results.push_back({running_->unit, running_->computation->result()});
      reply_.flops += running_->flops;
      reply_owed_ = true;
      running_.reset();
    }
  }
  const bool idle = !running_ && queue_.empty();
  if (!reply_owed_ || (!idle && now < last_reply_ + reply_window)) return std::nullopt;
  reply_owed_ = false;
  last_reply_ = now;
  return std::exchange(reply_, {start_.round});
}

Time Executor::next_poll() const {
  const Time unit_due = running_ && running_->fraction == 1 ? deadline(*running_) : never;
  return reply_owed_ ? std::min(unit_due, last_reply_ + reply_window) : unit_due;
}

bool Executor::progressing(Time now) const {
  return running_ && now < running_->start + unslowed_time(*running_);
}

double Executor::abandon(Time now) {
  drop_running(now);
  return reply_.flops;
}

// Units may be queued before their panels have arrived.
std::deque<Executor::Queued>::const_iterator Executor::first_ready() const {
  return std::find_if(queue_.begin(), queue_.end(), [&](const Queued& queued) {
    return store_.find(start_.data, queued.unit) != nullptr;
  });
}

Executor::Running Executor::begin_unit() {
  const auto ready = first_ready();
  const Queued queued = *ready;
  queue_.erase(ready);
  const auto& [panel, arrival] = *store_.find(start_.data, queued.unit);
  const Block& operand = start_.operand;
  if (panel.block.cols != operand.rows || panel.block.element != operand.element) {
    throw WireError("the master sent matrices that cannot be multiplied");
  }
  return {queued.unit, start_product(panel.block, operand),
          product_flops(panel.block.entries(), operand.cols),
          std::max({last_deadline_, queued.arrival, arrival})};
}

Seconds Executor::unslowed_time(const Running& running) const {
  const double speed = start_.pace.flops_per_second;
  return speed > 0 ? running.flops / speed : running.computing;
}

Time Executor::deadline(const Running& running) const {
  return running.start + (start_.pace.slowdown * unslowed_time(running));
}

void Executor::drop_running(Time now) {
  if (!running_) return;
  const Seconds allowed = deadline(*running_) - running_->start;
  const double waited = allowed > 0 ? std::min(1.0, (now - running_->start) / allowed) : 1;
  // A paced unit's time covers all of it; an unpaced one's only the slices so far.
  const double done = start_.pace.flops_per_second > 0 ? std::min(running_->fraction, waited)
                                                       : running_->fraction * waited;
  reply_.flops += done * running_->flops;
  last_deadline_ = now;
  running_.reset();
}

}  // namespace firstk
