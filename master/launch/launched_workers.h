#pragma once

#include <deque>

#include "master/launch/engine_process.h"
#include "master/membership/membership.h"

namespace firstk {

/// The workers that a master has started through a cluster engine. They dial in like any others.
class LaunchedWorkers {
 public:
  /// The engine ends them when the calling thread ends, so it must be one that lasts.
  /// `settings` must outlive the object. Throws RunError.
  void start(const Settings& settings, const Address& bound);

  /// Tells `members` not to wait for workers that can no longer come. Returns when to look again.
  /// Throws RunError once the engine has ended and left no worker.
  Time watch(Membership& members, Time now);

  /// Lets the engine finish by itself, then asks it to, then kills it.
  void end();

 private:
  void write_off(Membership& members, Time now);
  void wait_for_engines(Seconds patience);

  const Settings* settings_ = nullptr;
  std::deque<EngineProcess> engines_;
  /// Those that have ended, in the order in which that was seen.
  std::vector<EngineProcess*> ended_;
  bool any_joined_ = false;
  Time next_look_ = 0;
};

}  // namespace firstk
