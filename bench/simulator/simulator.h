#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "bench/simulator/channel.h"
#include "firstk/custom_model.h"
#include "master/runtime.h"

namespace firstk {

struct Fault {
  enum class Kind : std::uint8_t {
    kill,
    freeze,
    restart,  ///< Kills the process, and starts a new one in its place.
  };

  Kind kind = Kind::kill;
  WorkerId worker = 0;
  Time time = 0;
  /// The end of a freeze.
  Time until = never;
};

struct Scenario {
  LinkModel link;
  /// Workers connect at random times up to this.
  Seconds start_up = 0.001;
  std::vector<Fault> faults;
  /// May change each reply before it leaves its worker.
  std::function<void(WorkerId, Reply&)> tamper;
  /// The user's own models, which the workers know.
  std::vector<CustomModel> models;
};

/// Runs the product's own master and workers on a simulated clock and network, the same way for
/// the same seed. The session's pace is the workers' speed, so it must have one.
std::unique_ptr<Runtime> simulator(Scenario scenario = {});

}  // namespace firstk
