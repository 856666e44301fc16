#pragma once

#include <functional>

#include "bench/lab/workload.h"
#include "bench/simulator/simulator.h"

namespace firstk::lab {

/// Every scheme runs at every setting. A list that is empty gets its default.
struct SweepOptions {
  /// Its workers, tolerate and straggle are not used. Repeat r has its seed plus r.
  ClusterOptions cluster;
  std::vector<std::string> schemes;
  std::vector<int> tolerates;
  /// See Case.
  std::vector<std::string> patterns;
  std::vector<int> workers;
  int repeats = 2;
  /// Where the cluster has no pace, local and simulated workers are given one, unless this is set.
  bool unpaced = false;
  /// Unset runs real workers.
  std::optional<Scenario> simulation;
};

class Sweep {
 public:
  /// Checks all that needs no data. Throws InputError.
  Sweep(SweepOptions options, Purpose purpose);

  [[nodiscard]] std::size_t most_workers() const;

  /// Throws InputError where the workload has an option that none of the schemes takes.
  void check(const Workload& workload) const { workload.check_options(schemes_); }

  /// Told of each run as it starts, and of the part of the sweep that is done.
  using Listener = std::function<void(const Case&, double done)>;
  /// Where it throws, because it was interrupted or its workers did not join, `results` has all
  /// that was measured.
  void run(const Workload& workload, const Listener& listener = {});
  [[nodiscard]] const Results& results() const { return results_; }

 private:
  [[nodiscard]] bool local() const;
  [[nodiscard]] std::string describe_platform() const;
  [[nodiscard]] double default_pace(double round_flops) const;
  [[nodiscard]] Settings settings_for(const Case& point, int repeat) const;
  Run run_once(const Workload& workload, const Case& point, int repeat, bool last);

  SweepOptions options_;
  Purpose purpose_;
  std::vector<const Scheme*> schemes_;
  /// The cases of each group share their workers and pattern, and take turns.
  std::vector<std::vector<Case>> groups_;
  Results results_;
};

}  // namespace firstk::lab
