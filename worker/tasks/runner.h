#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "worker/tasks/paced_work.h"

namespace firstk {

/// Does one piece of work at a time, at the pace that it is given, and passes on the result.
class Runner {
 public:
  using Then = std::function<void(const Block& result, Time now)>;

  /// The work counts as started when it was `ready`, or when the one before ended.
  void begin(Work work, double flops_per_second, double slowdown, Time ready, Then then);
  void cancel(Time now);

  [[nodiscard]] bool busy() const { return running_.has_value(); }
  [[nodiscard]] bool can_compute() const { return running_ && running_->can_compute(); }
  [[nodiscard]] bool progressing(Time now) const { return running_ && running_->progressing(now); }

  /// Does one slice of arithmetic. The next call of `poll` says when it ended.
  void compute(Time now);
  void poll(Time now);
  [[nodiscard]] Time next_poll() const { return running_ ? running_->next_poll() : never; }

  void count_sent(std::size_t bytes) { effort_.peer_bytes += bytes; }
  Effort take_effort() { return std::exchange(effort_, {}); }

 private:
  std::optional<PacedWork> running_;
  Then then_;
  Time last_deadline_ = 0;
  Effort effort_;
};

}  // namespace firstk
