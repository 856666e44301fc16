#pragma once

#include <algorithm>

#include "lib/base/time.h"

namespace firstk {

/// A time limit that stands still while its owner does not run. A scheduler may suspend a whole
/// job, and nobody could be heard in that time.
///
/// The owner calls `expired` again by `next_look`. The limit grows by as much as that call is late.
class Countdown {
 public:
  Countdown() = default;
  Countdown(Seconds length, Time now) : length_(length) { restart(now); }

  void restart(Time now) {
    end_ = now + length_;
    look_by_ = now + between_looks();
  }

  [[nodiscard]] bool expired(Time now) {
    end_ += std::max(0.0, now - look_by_);
    look_by_ = now + between_looks();
    return now >= end_;
  }

  [[nodiscard]] Time next_look() const { return end_ == never ? never : std::min(end_, look_by_); }

 private:
  [[nodiscard]] Seconds between_looks() const { return std::min(1.0, length_ / 5); }

  Seconds length_ = never;
  Time end_ = never;
  Time look_by_ = never;
};

}  // namespace firstk
