#pragma once

#include <algorithm>
#include <functional>
#include <map>

#include "lib/base/time.h"

namespace firstk {

/// A simulated clock, and what is due on it. Events of one instant run in the order of their
/// making.
class EventQueue {
 public:
  [[nodiscard]] Time now() const { return now_; }

  void at(Time time, std::function<void()> action) {
    if (time == never) return;
    events_.emplace(std::max(time, now_), std::move(action));
  }

  /// Runs the next event, if it is due by `until`. Else moves the clock to `until`.
  bool run_next(Time until) {
    until = std::max(until, now_);
    if (events_.empty() || events_.begin()->first > until) {
      now_ = until;
      return false;
    }
    const auto event = events_.extract(events_.begin());
    now_ = event.key();
    const std::function<void()>& action = event.mapped();
    action();
    return true;
  }

 private:
  Time now_ = 0;
  std::multimap<Time, std::function<void()>> events_;
};

}  // namespace firstk
