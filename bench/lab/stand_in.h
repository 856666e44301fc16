#pragma once

#include "bench/lab/workload.h"
#include "bench/simulator/channel.h"

namespace firstk::lab {

/// A small job that takes as long in the simulator as a recorded one would. Its workers are slower
/// by as much as it has less work, and its blocks count as the recorded job's.
struct StandIn {
  /// Throws InputError where the report does not describe a job.
  explicit StandIn(const Report& report);

  Purpose purpose;
  std::size_t workers;
  /// Fewer than the report's, where that has many. They are spread evenly over those.
  std::size_t rounds;
  std::unique_ptr<Workload> workload;
  /// In GFLOPS.
  double pace = 0;
  Slowdown slowdown;
  Magnification magnification;
  /// Of the recorded job.
  double operand_bytes = 0;
};

}  // namespace firstk::lab
