#pragma once

#include <functional>

#include "bench/lab/cases.h"

namespace firstk::lab {

class Sweep {
 public:
  /// Checks all that needs no data. Throws InputError.
  Sweep(SweepOptions options, Purpose purpose);

  [[nodiscard]] std::size_t most_workers() const;

  /// Leaves out the cases that cannot run. Throws InputError where an option then has no case
  /// left, or never had one. `run` calls it too.
  void check(const Workload& workload);

  /// Told of each run as it starts, and of the part of the sweep that is done.
  using Listener = std::function<void(const Case&, double done)>;
  /// Where it throws, because it was interrupted or its workers did not join, `results` has all
  /// that was measured.
  void run(const Workload& workload, const Listener& listener = {});
  [[nodiscard]] const Results& results() const { return results_; }

 private:
  void require_use_of_each_option(std::span<const std::pair<Case, std::string>> refused) const;
  [[nodiscard]] std::string describe_platform() const;
  [[nodiscard]] double default_pace(const Workload::Facts& facts) const;
  [[nodiscard]] Scenario scenario_for(const Workload& workload) const;
  [[nodiscard]] Settings settings_for(const Case& point, int repeat) const;
  [[nodiscard]] std::optional<double> choose_rate(const Workload& workload,
                                                  const Case& point) const;
  /// `done` of the sweep's `runs` come before it.
  void run_group(const Workload& workload, std::vector<Case>& group, const Listener& listener,
                 double done, double runs);
  Run run_once(const Workload& workload, const Case& point, int repeat, bool last);

  SweepOptions options_;
  Purpose purpose_;
  std::vector<const Scheme*> schemes_;
  /// The cases of each group share their workers and pattern, and take turns.
  std::vector<std::vector<Case>> groups_;
  bool is_checked_ = false;
  Results results_;
};

}  // namespace firstk::lab
