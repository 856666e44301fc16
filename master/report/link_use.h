#pragma once

#include <unordered_map>
#include <utility>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// Measures for how much of the rounds some message was part of the way across the master's link,
/// in either direction. A message that arrives in one piece takes no time.
class LinkUse {
 public:
  void on_partial(WorkerId from, Time now) { first_bytes_.try_emplace(from, now); }
  /// Returns when the message began to arrive.
  Time on_message(WorkerId from, Time now);
  void on_lost(WorkerId worker) { first_bytes_.erase(worker); }

  void add_transfer(Time start, Time end);
  void finish_round(Time start, Time end);

  [[nodiscard]] Seconds busy() const { return busy_; }

 private:
  std::unordered_map<WorkerId, Time> first_bytes_;
  /// Since the last round ended. They may overlap.
  std::vector<std::pair<Time, Time>> transfers_;
  Seconds busy_ = 0;
};

}  // namespace firstk
