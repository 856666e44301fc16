#pragma once

#include <string>
#include <vector>

#include "bench/simulator/simulator.h"
#include "master/session.h"

namespace firstk::test {

/// A session on the simulator, which keeps its warnings. The default pace is 0.001 GFLOPS.
class Simulation {
 public:
  explicit Simulation(ClusterOptions options, const Scenario& scenario = {});

  Block multiply(const Block& a, const Block& b, const MultiplyOptions& options = {});

  std::string warnings;
  Session session;
};

/// The time in rounds, over the ideal.
double time_over_ideal(const Report& report);

}  // namespace firstk::test
