#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/option_names.h"
#include "master/drivers/team.h"
#include "master/jobs/checkpoint/checkpointer.h"
#include "master/jobs/train/problem.h"
#include "master/jobs/train/resident_set.h"

namespace firstk {

/// What a solver works with.
struct SolverTask {
  Session& session;
  const Problem& problem;
  ResidentSet& resident;
  const TrainOptions& options;
  Checkpointer& checkpointer;
  /// Empty where the master sums.
  std::string_view allreduce;
  // See FitExtras for these two.
  std::optional<int> most_steps;
  bool seeks_gap = true;
  /// To be called after each step, with the part of the fit that is done.
  std::function<void(std::size_t step, std::span<const double> parameters, double objective,
                     double done)>
      on_step;

  /// The option that limits this fit's steps, for a message.
  [[nodiscard]] std::string steps_option() const {
    return option_name(options.steps ? "steps" : "most_steps");
  }
};

inline Team::Job team_job(const SolverTask& task, OptimizerSpec::Method method) {
  return {task.resident.data(),
          std::string(task.allreduce),
          static_cast<std::size_t>(task.options.group_size.value_or(0)),
          {method,
           {task.problem.name_for_workers()},
           task.problem.formulation(),
           task.problem.set().total_weight()}};
}

/// A value from the workers on which a verdict rests, and which others can compute again.
struct Premise {
  std::vector<double> parameters;
  double value = 0;
  /// Whether it is the mean loss of a CurvatureRequest, rather than the objective of a gradient.
  bool of_curvature = false;
};

struct Solution {
  std::vector<double> parameters;
  /// Over all rows, with the penalties.
  double objective = 0;
  /// Why it has not converged, with the remedy. Empty where it has.
  std::string shortfall;
  std::vector<Premise> premises;
};

/// The fit has left the finite numbers, or ended far above its start.
class Diverged : public RunError {
 public:
  using RunError::RunError;
};

/// Runs a fit from its first step or its checkpoint, each time that it is called. Throws Diverged,
/// or RunError where the workers fail.
using Solve = std::function<Solution()>;

struct Solver {
  std::string_view name;
  /// Reads what the solver needs of the input, before that is placed. The task must outlive the
  /// result.
  Solve (*prepare)(const SolverTask&) = nullptr;
  /// Whether it copes with gradients that are partial or stale.
  bool stochastic = false;
  /// Where its workers always sum among themselves: the default way.
  std::string_view allreduce;
  Decorrelation decorrelation = Decorrelation::none;
  /// Whether it may ask the workers for Hessians.
  bool sums_hessians = false;
  /// Whether each worker solves for its own rows, which should then be like all others.
  bool solves_locally = false;

  /// Empty where the master sums.
  [[nodiscard]] std::string_view allreduce_under(const TrainOptions& options) const {
    return options.allreduce.empty() ? allreduce : options.allreduce;
  }
};

Solve prepare_auto(const SolverTask& task);
Solve prepare_sgd(const SolverTask& task);
Solve prepare_admm(const SolverTask& task);

}  // namespace firstk
