#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/matrix/vector_kernels.h"
#include "master/jobs/train/solver.h"
#include "master/jobs/train/verify_optimum.h"

namespace firstk {
namespace {

constexpr int most_admm_steps = 5000;
constexpr double default_admm_tol = 1e-5;
// The coordinates give the objective a curvature of about 1 at the start, and it falls from there.
constexpr double first_rho = 0.1;

/// Runs until the residuals are small, or to the last step.
void run_team(const SolverTask& task, double tolerance, std::uint64_t last_step, TeamState& state) {
  Team::Job job = team_job(task, OptimizerSpec::Method::admm);
  job.optimizer.tolerance = tolerance;
  state.converged = false;
  Team team(task.session, std::move(job), state);
  while (!state.converged && state.steps < last_step) {
    std::size_t step = state.steps;
    std::vector<double> objectives;
    task.checkpointer.take_steps([&] {
      objectives = team.advance(last_step - state.steps);
      return objectives.size();
    });
    for (const double objective : objectives) {
      if (!std::isfinite(objective + norm(state.x))) {
        fail<Diverged>(
            "the objective is not finite at step {}; check the data for huge values, or use "
            "@solver='auto'",
            step);
      }
      const auto done = static_cast<double>(++step);
      // How many steps it will take is not known.
      task.on_step(
          step, task.problem.parameters_at(state.x), objective,
          task.options.steps ? done / static_cast<double>(last_step) : done / (done + 100));
    }
  }
}

Solution solve_by_admm(const SolverTask& task) {
  const std::optional<int> steps = task.options.steps;
  const auto last_step =
      static_cast<std::uint64_t>(steps.value_or(task.most_steps.value_or(most_admm_steps)));
  const double tol = task.options.tol.value_or(default_admm_tol);
  TeamState state{0, task.problem.start(), {first_rho, 0}};
  task.checkpointer.track([&](SavedState& saved) {
    saved.keep("steps", state.steps);
    saved.keep("z", state.x);
    saved.keep("rho", state.rest[0]);
    saved.keep("first objective", state.rest[1]);
  });

  // Residuals measure one step, and the gap is the sum of all that would follow. So they must be
  // well below it, and where a gap is still found, lower yet.
  Verdict verdict;
  double tolerance = steps ? 0 : tol / 100;
  // The workers' own state is not saved, so further steps would move a finished model.
  bool is_finished = task.checkpointer.had_finished();
  state.converged = state.steps < last_step;
  do {
    if (!std::exchange(is_finished, false)) run_team(task, tolerance, last_step, state);
    verdict = verify_optimum(task, state.x, tol);
    tolerance /= 100;
  } while ((verdict.reachable || verdict.diverged) && state.steps < last_step);
  task.checkpointer.finish();

  Solution solution = solution_at(task.problem, state.x, verdict);
  if (!verdict.separated &&
      (verdict.reachable || verdict.diverged || (!steps && !state.converged))) {
    solution.shortfall =
        phrase("it was still improving after {} steps; raise {} or @l2, or use @solver='auto'",
               state.steps, task.steps_option());
  }
  return solution;
}

}  // namespace

Solve prepare_admm(const SolverTask& task) {
  return [&task] { return solve_by_admm(task); };
}

}  // namespace firstk
