#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "lib/base/random.h"
#include "master/launch/engine_process.h"
#include "master/launch/lasting_thread.h"
#include "master/membership/membership.h"

namespace firstk {

/// The workers that a master has started through a cluster engine. They dial in like any others.
class LaunchedWorkers {
 public:
  /// `settings` must outlive the object. Throws RunError.
  void start(const Settings& settings, const Address& bound, Time now);

  /// Repeats commands that ssh could not start, and tells `members` not to wait for workers that
  /// can no longer come. Returns when to look again. Throws RunError once the engine has ended and
  /// left no worker.
  Time watch(Membership& members, Time now);

  /// See Runtime::running_launcher.
  [[nodiscard]] std::string describe_running();

  /// Lets the engine finish by itself, then asks it to, then kills it.
  void end();

 private:
  struct Engine {
    EngineCall call;
    /// Its latest run.
    std::unique_ptr<EngineProcess> process;
    int runs = 0;
    /// When to run it again, once its run has been seen to fail.
    std::optional<Time> retry;
    bool given_up = false;
  };

  void run(Engine& engine);
  void look_after(Engine& engine, bool may_retry, Time now);
  [[nodiscard]] bool retries_may_help(const Membership& members, Time now);
  void write_off(Membership& members, Time now);
  void wait_for_engines(Seconds patience);

  const Settings* settings_ = nullptr;
  std::optional<LastingThread> parent_thread_;
  std::vector<Engine> engines_;
  /// Those that are given up, in the order in which that happened.
  std::vector<EngineProcess*> ended_;
  Random random_{0};
  bool any_joined_ = false;
  Time start_ = 0;
  Time next_look_ = 0;
};

}  // namespace firstk
