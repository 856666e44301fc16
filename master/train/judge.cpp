#include "master/train/judge.h"

#include <algorithm>
#include <cmath>

#include "lib/optimize/lbfgs.h"
#include "lib/optimize/newton.h"

namespace firstk {
namespace {

// Each step is a pass of the master over all the data.
constexpr int fewest_judging_steps = 8;
constexpr int most_judging_steps = 30;
// The master has no BLAS.
constexpr std::size_t most_factored_by_master = 512;

}  // namespace

Verdict judge(const Problem& problem, const std::vector<double>& x, double tol) {
  const Objective objective = problem.local_objective();
  Lbfgs better(objective, x, problem.l1_weights(), 1e-3 * tol,
               std::bind_front(&Problem::gap_bound, &problem));
  better.step();
  Verdict verdict{better.value()};
  const double at_start = problem.value_at(problem.parameters_at(problem.start()));
  verdict.diverged = better.status() == Lbfgs::Status::not_finite ||
                     verdict.objective > at_start + (10 * std::abs(at_start));
  if (verdict.diverged) return verdict;

  // Whether the fit would miss its tolerance if the optimum were this low.
  const auto matters = [&](double lower) {
    return verdict.objective - lower > tol * std::max(std::abs(lower), 1e-9 * std::abs(at_start));
  };
  const auto is_open = [&] { return matters(better.value() - better.largest_gap()); };
  const bool gradient_can_prove = problem.penalised() || !problem.linear();
  const int steps = gradient_can_prove ? most_judging_steps : fewest_judging_steps;
  for (int step = 1; step < steps && better.status() == Lbfgs::Status::running; ++step) {
    if (matters(better.value()) ||
        (!is_open() && (problem.linear() || step >= fewest_judging_steps))) {
      break;
    }
    better.step();
  }

  double lowest = better.value();
  if (problem.linear() && !matters(lowest) && is_open()) {
    Derivatives derivatives = problem.local_derivatives();
    const NewtonProblem whole = problem.for_newton(derivatives, most_factored_by_master);
    const auto zeros = static_cast<std::size_t>(std::ranges::count(better.x(), 0.0));
    if (Newton::suits(whole, (x.size() - zeros) * problem.set().outputs())) {
      Newton newton(whole, problem.parameters_at(better.x()), lowest, {tol / 100, at_start});
      while (newton.status() == Newton::Status::running && !matters(newton.value())) newton.step();
      lowest = newton.value();
    }
  }
  if (matters(lowest)) verdict.reachable = lowest;
  return verdict;
}

}  // namespace firstk
