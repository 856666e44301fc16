#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "master/report/recorder.h"

namespace firstk {

/// The pairs of a team's members that have no link, and between which the master carries segments.
class RelayedLinks {
 public:
  /// `description` names the link that has failed.
  void add(WorkerId from, WorkerId to, std::string description) {
    pairs_[std::minmax(from, to)] = {from, std::move(description)};
  }
  void add_all() { all_ = true; }
  /// The worker is lost, which explains why its links failed.
  void forget(WorkerId worker);

  [[nodiscard]] bool has(WorkerId a, WorkerId b) const {
    return all_ || pairs_.contains(std::minmax(a, b));
  }

  /// Warns of those that are new. Call it once their workers have shown that they are alive.
  void announce(const Settings& settings, Recorder& recorder, Time now);

 private:
  struct Failure {
    WorkerId witness = 0;
    std::string description;
    bool announced = false;
  };

  std::map<std::pair<WorkerId, WorkerId>, Failure> pairs_;
  bool all_ = false;
};

}  // namespace firstk
