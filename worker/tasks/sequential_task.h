#pragma once

#include <functional>

#include "worker/tasks/worker_task.h"

namespace firstk {

/// A task that does one piece of work at a time, and decides on the next once it has the result.
class SequentialTask : public WorkerTask {
 public:
  using WorkerTask::WorkerTask;

  Time on_time(Time now) final;
  [[nodiscard]] bool can_compute() const final { return running_ && running_->can_compute(); }
  std::shared_ptr<PacedWork> next_work() final { return running_; }
  [[nodiscard]] bool progressing(Time now) const final {
    return running_ && running_->progressing(now);
  }

 protected:
  using Then = std::function<void(const Block& result, Time now)>;

  /// Called by `on_time`, after it has passed on any result. Returns when to call it again.
  virtual Time decide(Time /*now*/) { return never; }

  /// The work counts as started when it was `ready`, or when the one before ended.
  void begin_work(Work work, double flops_per_second, double slowdown, Time ready, Then then);
  void cancel_work(Time now);
  [[nodiscard]] bool is_busy() const { return running_ != nullptr; }

  void count_sent(std::size_t bytes) { effort_.peer_bytes += bytes; }
  Effort take_effort() { return std::exchange(effort_, {}); }

 private:
  std::shared_ptr<PacedWork> running_;
  Then then_;
  Time last_deadline_ = 0;
  Effort effort_;
};

}  // namespace firstk
