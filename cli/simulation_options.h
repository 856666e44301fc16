#pragma once

#include <optional>
#include <vector>

#include "bench/simulator/simulator.h"
#include "cli/command.h"

namespace firstk::cli {

/// The options that describe a simulated network and master.
struct SimulationArguments {
  std::optional<double> latency;
  std::optional<double> bandwidth;
  std::optional<double> master_gflops;
  std::optional<double> message_cost;

  [[nodiscard]] bool any() const { return latency || bandwidth || master_gflops || message_cost; }
  /// Throws InputError.
  [[nodiscard]] Scenario scenario() const;
};

void add_simulation_options(std::vector<Option>& options, SimulationArguments& arguments,
                            const std::string& default_bandwidth);

}  // namespace firstk::cli
