#pragma once

#include <deque>
#include <vector>

#include "lib/wire/terms.h"

namespace firstk {

/// A queue in which each worker stands at most once.
class Turns {
 public:
  [[nodiscard]] bool empty() const { return queue_.empty(); }

  void add(WorkerId worker) {
    if (worker >= queued_.size()) queued_.resize(worker + 1);
    if (!queued_[worker]) queue_.push_back(worker);
    queued_[worker] = true;
  }

  WorkerId take() {
    const WorkerId worker = queue_.front();
    queue_.pop_front();
    queued_[worker] = false;
    return worker;
  }

 private:
  std::deque<WorkerId> queue_;
  std::vector<bool> queued_;
};

}  // namespace firstk
