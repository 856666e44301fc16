#include "lib/base/fail.h"
#include "lib/optimize/lbfgs.h"
#include "master/train/solver.h"

namespace firstk {
namespace {

int last_step(const SolverTask& task) {
  constexpr int most_steps = 20'000;
  return task.options.steps.value_or(task.most_steps.value_or(most_steps));
}

// Where rounds cost next to nothing, the last digits are worth having.
double default_lbfgs_tol(const TrainingSet& set) {
  return set.features().entries() * set.outputs() < 4'000'000 ? 1e-13 : 1e-7;
}

bool has_no_optimum(const Problem& problem, const Lbfgs& solver) {
  const Loss loss = problem.set().loss();
  return (loss == Loss::logistic || loss == Loss::softmax) && !problem.penalised() &&
         solver.value() < 1e-9 * solver.first_value();
}

std::string shortfall_of(const SolverTask& task, const Lbfgs& solver) {
  if (has_no_optimum(task.problem, solver)) {
    return "the classes can be separated, so without a penalty the weights grow for ever; raise "
           "--l2 above 0";
  }
  if (solver.status() == Lbfgs::Status::converged) return "";
  if (solver.status() == Lbfgs::Status::running) {
    return fmt::format("it was still improving after {} steps; raise --steps or --l2",
                       last_step(task));
  }
  if (task.problem.set().loss() == Loss::custom) {
    return "no step along the gradient lowers the objective; check that the model's gradient "
           "matches its value, and that both are smooth";
  }
  return "rounding errors stopped it; subtract any huge offset from the features, or raise --l2";
}

}  // namespace

Solution solve_by_lbfgs(const SolverTask& task) {
  const Problem& problem = task.problem;
  const std::optional<int> steps = task.options.steps;
  const auto mean_loss = [&](std::vector<double> parameters, std::span<double> gradient) {
    return task.resident.mean_gradient(std::move(parameters), 0, 1, gradient);
  };
  Lbfgs solver(problem.objective(mean_loss), problem.start(), problem.l1_weights(),
               task.options.tol.value_or(default_lbfgs_tol(problem.set())),
               std::bind_front(&Problem::gap_bound, &problem));
  Checkpointer& checkpointer = task.checkpointer;
  checkpointer.track([&](SavedState& state) { solver.list_state(state); });
  const auto is_over = [&] {
    if (std::cmp_greater_equal(checkpointer.steps(), last_step(task))) return true;
    return !steps && (solver.status() != Lbfgs::Status::running || has_no_optimum(problem, solver));
  };
  while (!is_over()) {
    checkpointer.step([&] { solver.step(); });
    if (solver.status() == Lbfgs::Status::not_finite) {
      fail<RunError>("the objective or its gradient is not finite at the start; check {}",
                     problem.set().loss() == Loss::custom ? "the model and its start"
                                                          : "the data for huge values");
    }
    task.on_step(checkpointer.steps(), solver.x(), solver.value(),
                 steps ? static_cast<double>(checkpointer.steps()) / *steps : solver.progress());
  }
  checkpointer.finish();
  return {solver.x(), solver.value(), shortfall_of(task, solver)};
}

}  // namespace firstk
