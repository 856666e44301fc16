#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "master/checkpoint/checkpointer.h"
#include "master/train/problem.h"
#include "master/train/resident_set.h"

namespace firstk {

/// What a solver works with.
struct SolverTask {
  Session& session;
  const Problem& problem;
  ResidentSet& resident;
  const TrainOptions& options;
  Checkpointer& checkpointer;
  /// To be called after each step, with the part of the fit that is done.
  std::function<void(std::span<const double> x, double objective, double done)> on_step;
};

struct Solution {
  std::vector<double> x;
  /// Over all rows, with the penalties.
  double objective = 0;
  /// Why it has not converged, with the remedy. Empty where it has.
  std::string shortfall;
};

struct Solver {
  std::string_view name;
  /// Throws RunError where the fit diverges.
  Solution (*solve)(const SolverTask&) = nullptr;
  /// Whether it copes with gradients that are partial or stale.
  bool stochastic = false;
};

Solution solve_by_lbfgs(const SolverTask& task);
Solution solve_by_sgd(const SolverTask& task);

}  // namespace firstk
