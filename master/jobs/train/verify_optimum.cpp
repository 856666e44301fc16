#include "master/jobs/train/verify_optimum.h"

#include <algorithm>
#include <cmath>

#include "lib/optimize/lbfgs.h"
#include "lib/optimize/newton.h"
#include "master/jobs/train/evaluator.h"

namespace firstk {
namespace {

// Each step is a pass over all the data.
constexpr int fewest_trial_steps = 8;
constexpr int most_trial_steps = 30;
// The chunks of these solvers are too small to repay a larger Hessian each.
constexpr std::size_t most_factored_in_check = 512;

struct Reached {
  double value = 0;
  bool separated = false;
};

/// Goes on from L-BFGS until a value `suffices`, or nothing is left to gain.
Reached lowest_by_newton(const Evaluator& evaluator, const Lbfgs& from, Newton::Goal goal,
                         const std::function<bool(double)>& suffices) {
  const Problem& problem = evaluator.problem();
  Derivatives derivatives =
      problem.derivatives(std::bind_front(&Evaluator::mean_curvature, &evaluator));
  Newton newton(problem.for_newton(derivatives, most_factored_in_check),
                problem.parameters_at(from.x()), from.value(), goal);
  while (newton.status() == Newton::Status::running && !suffices(newton.value())) newton.step();
  const bool has_ended = newton.status() != Newton::Status::running;
  return {newton.value(),
          problem.separates_classes(newton.value(), goal.first_value) ||
              (has_ended && problem.may_have_no_optimum() && newton.has_lost_curvature())};
}

}  // namespace

Verdict verify_optimum(const SolverTask& task, const std::vector<double>& x, double tol) {
  const Problem& problem = task.problem;
  const Evaluator evaluator(problem, task.resident);
  const Objective objective = problem.objective(std::bind_front(&Evaluator::mean_loss, &evaluator));
  Lbfgs better(objective, x, problem.l1_weights(), 1e-3 * tol,
               std::bind_front(&Problem::gap_bound, &problem));
  better.step();
  Verdict verdict{better.value()};
  const double at_start = evaluator.value_at_start();
  verdict.diverged = better.status() == Lbfgs::Status::not_finite ||
                     verdict.objective > at_start + (10 * std::abs(at_start));
  if (verdict.diverged || !task.seeks_gap) return verdict;

  // Whether the fit would miss its tolerance if the optimum were this low.
  const auto matters = [&](double lower) {
    return verdict.objective - lower > tol * std::max(std::abs(lower), 1e-9 * std::abs(at_start));
  };
  const auto is_open = [&] { return matters(better.value() - better.largest_gap()); };
  const bool gradient_can_prove = problem.penalised() || !problem.linear();
  const int steps = gradient_can_prove ? most_trial_steps : fewest_trial_steps;
  for (int step = 1; step < steps && better.status() == Lbfgs::Status::running; ++step) {
    if (matters(better.value()) ||
        (!is_open() && (problem.linear() || step >= fewest_trial_steps))) {
      break;
    }
    better.step();
  }

  double lowest = better.value();
  if (problem.linear() && !matters(lowest) && (is_open() || problem.may_have_no_optimum())) {
    // Weights that grow for ever show only once their rows have no loss left.
    const double goal = problem.may_have_no_optimum() ? 1e-13 : tol / 100;
    const Reached reached = lowest_by_newton(evaluator, better, {goal, at_start}, matters);
    lowest = reached.value;
    verdict.separated = reached.separated;
  }
  if (matters(lowest)) verdict.reachable = lowest;
  return verdict;
}

Solution solution_at(const Problem& problem, const std::vector<double>& x, const Verdict& verdict) {
  Solution solution{problem.parameters_at(x), verdict.objective};
  if (verdict.separated) solution.shortfall = problem.why_no_optimum();
  if (!verdict.diverged) solution.premises = {{solution.parameters, verdict.objective}};
  return solution;
}

}  // namespace firstk
