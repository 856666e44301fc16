#include "master/train/judge.h"

#include <algorithm>
#include <cmath>

#include "lib/optimize/lbfgs.h"

namespace firstk {

Verdict judge(const Problem& problem, const std::vector<double>& x, double tol) {
  // Each is a pass of the master over all the data.
  constexpr int fewest_steps = 8;
  constexpr int most_steps = 30;
  const Objective objective = problem.local_objective();
  Lbfgs better(objective, x, problem.l1_weights(), 1e-3 * tol,
               std::bind_front(&Problem::gap_bound, &problem));
  better.step();
  Verdict verdict{better.value()};
  std::vector<double> unused(x.size());
  const double at_start =
      objective(problem.start(), unused) + l1_penalty(problem.l1_weights(), problem.start());
  verdict.diverged = better.status() == Lbfgs::Status::not_finite ||
                     verdict.objective > at_start + (10 * std::abs(at_start));
  if (verdict.diverged) return verdict;

  const auto matters = [&](double gap) {
    return gap > tol * std::max(std::abs(better.value()), 1e-9 * std::abs(at_start));
  };
  for (int step = 1; step < most_steps && better.status() == Lbfgs::Status::running; ++step) {
    if (step >= fewest_steps && !matters(better.largest_gap())) break;
    better.step();
    if (!matters(verdict.objective - better.value())) continue;
    verdict.reachable = better.value();
    break;
  }
  return verdict;
}

}  // namespace firstk
