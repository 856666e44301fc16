#include <algorithm>

#include "lib/base/fail.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/lbfgs.h"
#include "lib/optimize/sgd.h"
#include "master/train/sgd_plan.h"
#include "master/train/solver.h"

namespace firstk {
namespace {

constexpr double default_tol = 0.01;
// Each is a pass of the master over all the data.
constexpr int fewest_steps_to_judge = 8;
constexpr int most_steps_to_judge = 30;

[[noreturn]] void diverged(const SgdPlan& plan, std::size_t step) {
  fail<RunError>("the fit diverged by step {}; lower --learning-rate from {:.3g}, or raise --batch",
                 step, plan.schedule.learning_rate);
}

}  // namespace

// No scheme has to give an exact sum for this, and no straggler can hold it up.
Solution judge(const SolverTask& task, const SgdPlan& plan, const std::vector<double>& x) {
  const Problem& problem = task.problem;
  const Objective objective = problem.local_objective();
  const double tol = task.options.tol.value_or(default_tol);
  Lbfgs better(objective, x, problem.l1_weights(), 1e-3 * tol,
               std::bind_front(&Problem::gap_bound, &problem));
  better.step();
  Solution solution{x, better.value()};

  std::vector<double> unused(x.size());
  const double at_start =
      objective(problem.start(), unused) + l1_penalty(problem.l1_weights(), problem.start());
  if (better.status() == Lbfgs::Status::not_finite ||
      solution.objective > at_start + (10 * std::abs(at_start))) {
    diverged(plan, plan.schedule.steps);
  }

  const auto matters = [&](double gap) {
    return gap > tol * std::max(std::abs(better.value()), 1e-9 * std::abs(at_start));
  };
  for (int step = 1; step < most_steps_to_judge && better.status() == Lbfgs::Status::running;
       ++step) {
    if (step >= fewest_steps_to_judge && !matters(better.largest_gap())) break;
    better.step();
    if (!matters(solution.objective - better.value())) continue;
    solution.shortfall = fmt::format(
        "an objective of {:.6g} or less can be reached; raise --epochs or --steps, change "
        "--learning-rate, or use --solver auto",
        better.value());
    break;
  }
  return solution;
}

Solution solve_by_sgd(const SolverTask& task) {
  const Problem& problem = task.problem;
  const SgdPlan plan = plan_sgd(task, task.resident.staleness());
  Sgd sgd(problem.start(), problem.l1_weights(), plan.schedule);
  const Objective objective =
      problem.objective([&](std::vector<double> parameters, std::span<double> gradient) {
        return task.resident.mean_gradient(std::move(parameters), sgd.steps_done(),
                                           plan.batch_fraction, gradient);
      });
  std::vector<double> gradient(problem.start().size());
  double estimate = 0;
  task.checkpointer.track([&](SavedState& state) {
    sgd.list_state(state);
    state.keep("estimate", estimate);
  });
  while (sgd.steps_done() < plan.schedule.steps) {
    double value = 0;
    task.checkpointer.step([&] {
      value = objective(sgd.x(), gradient) + l1_penalty(problem.l1_weights(), sgd.x());
      sgd.step(gradient);
    });
    const auto done = static_cast<double>(sgd.steps_done());
    if (!std::isfinite(value + norm(sgd.x()))) diverged(plan, sgd.steps_done());
    // About the mean over the last epoch.
    estimate += std::max(plan.batch_fraction, 1 / done) * (value - estimate);
    task.on_step(sgd.x(), estimate, done / static_cast<double>(plan.schedule.steps));
  }
  task.checkpointer.finish();
  return judge(task, plan, sgd.x());
}

}  // namespace firstk
