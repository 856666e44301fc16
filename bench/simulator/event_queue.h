#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

#include "lib/base/time.h"

namespace firstk {

/// A simulated clock, and what is due on it. Events of one instant run in the order of their
/// making.
class EventQueue {
 public:
  [[nodiscard]] Time now() const { return now_; }

  void at(Time time, std::function<void()> action) {
    if (time == never) return;
    events_.push_back({std::max(time, now_), made_++, std::move(action)});
    std::push_heap(events_.begin(), events_.end(), later);
  }

  /// Runs the next event, if it is due by `until`. Else moves the clock to `until`.
  bool run_next(Time until) {
    until = std::max(until, now_);
    if (events_.empty() || events_.front().time > until) {
      now_ = until;
      return false;
    }
    std::pop_heap(events_.begin(), events_.end(), later);
    const Event event = std::move(events_.back());
    events_.pop_back();
    now_ = event.time;
    event.action();
    return true;
  }

 private:
  struct Event {
    Time time = 0;
    std::uint64_t number = 0;
    std::function<void()> action;
  };

  static constexpr auto later = [](const Event& a, const Event& b) {
    return a.time != b.time ? a.time > b.time : a.number > b.number;
  };

  Time now_ = 0;
  std::uint64_t made_ = 0;
  std::vector<Event> events_;
};

}  // namespace firstk
