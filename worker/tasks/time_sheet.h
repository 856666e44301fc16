#pragma once

#include <algorithm>
#include <utility>

#include "lib/wire/messages.h"

namespace firstk {

/// Keeps the TimeSpent of a worker's next reply. With it the master tells a slow worker from one
/// that waits for the network.
class TimeSheet {
 public:
  /// Says whether the worker computes from now until the next call.
  void set_computing(bool computing, Time now) {
    spent_.computing += std::max(0.0, now - computing_since_);
    computing_since_ = computing ? now : never;
  }

  void on_partial(Time now) { receiving_since_ = std::min(receiving_since_, now); }
  void on_message(Time now) {
    if (receiving_since_ == never) return;
    spent_.receiving += now - std::exchange(receiving_since_, never);
    received_ = now;
  }

  TimeSpent take(Time now) {
    set_computing(computing_since_ != never, now);
    spent_.since_receiving = now - received_;
    return std::exchange(spent_, {});
  }

 private:
  TimeSpent spent_;
  Time computing_since_ = never;
  Time receiving_since_ = never;
  Time received_ = 0;
};

}  // namespace firstk
