#include "lib/optimize/factoring_stepper.h"

#include <algorithm>
#include <cmath>

#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/lasso.h"

namespace firstk {
namespace {

// So many coordinates at zero cost little in a factor.
constexpr std::size_t fewest_candidates = 256;
// A section's directions span all coordinates, however few are chosen.
constexpr std::size_t most_section_numbers = std::size_t{1} << 24U;

}  // namespace

NewtonStep FactoringStepper::step_from(const Vector& x, bool is_first) {
  Indices held;
  size_ = x.size();
  const Indices chosen = choose_coordinates(x, held);
  // A resumed fit has lost its factor, yet must take its gradient from the same kind of pass.
  const bool reuse = problem_.quadratic && held.empty() && !is_first;
  Expansion expansion;
  if (!reuse || !factor_ || chosen != chosen_) {
    factor_.reset();
    chosen_ = chosen;
    expansion = problem_.objective.expand(x, chosen);
    factor_.emplace(std::move(expansion.hessian),
                    std::max<std::size_t>(4, most_section_numbers / size_),
                    [&](const Vectors& directions) { return section(x, directions); });
  }
  if (reuse) expansion = problem_.objective.expand(x, {});
  const bool slopes_are_stale = reuse && !factor_->directions().empty();
  Vector q = factor_->whiten(
      entries_at(expansion.gradient, chosen_),
      slopes_are_stale ? section(x, factor_->directions()).slopes : factor_->slopes());

  NewtonStep step = start_step(problem_, x, expansion);
  step.held = std::move(held);
  step.rank = factor_->rank();
  step.optimal = factor_->is_complete();
  if (problem_.l1.empty()) {
    step.gain = dot(q, q) / 2;
    for (double& entry : q) entry = -entry;
    step.direction = spread_to(factor_->solve(std::move(q)), chosen_, size_);
  } else {
    const LassoStep lasso = solve_lasso(factor_->columns(), std::move(q), entries_at(x, chosen_),
                                        entries_at(problem_.l1, chosen_));
    step.gain = lasso.gain;
    step.optimal &= lasso.optimal;
    step.direction = spread_to(lasso.step, chosen_, size_);
  }
  return step;
}

Vectors FactoringStepper::null_space() const {
  Vectors basis = factor_->null_space();
  for (Vector& direction : basis) direction = spread_to(direction, chosen_, size_);
  return basis;
}

Indices FactoringStepper::choose_coordinates(const Vector& x, Indices& held) {
  const Vector& l1 = problem_.l1;
  if (l1.empty()) return problem_.free;
  const auto moves = [&](std::size_t j) { return x[j] != 0 || l1[j] == 0; };
  const auto moving = static_cast<std::size_t>(std::ranges::count_if(problem_.free, moves));
  const std::size_t wanted =
      std::min(problem_.most_factored, moving + (moving / 4) + fewest_candidates);
  if (wanted >= problem_.free.size()) return problem_.free;

  const Vector gradient = problem_.objective.expand(x, {}).gradient;
  Indices chosen = problem_.free;
  std::ranges::stable_sort(chosen, std::greater(), [&](std::size_t j) {
    return moves(j) ? HUGE_VAL : std::abs(gradient[j]) / l1[j];
  });
  held.assign(chosen.begin() + static_cast<std::ptrdiff_t>(wanted), chosen.end());
  chosen.resize(wanted);
  std::ranges::sort(chosen);
  return chosen;
}

Section FactoringStepper::section(const Vector& x, Vectors directions) {
  for (Vector& direction : directions) direction = spread_to(direction, chosen_, size_);
  Section result = problem_.objective.section(x, directions);
  for (Vector& product : result.products) product = entries_at(product, chosen_);
  return result;
}

}  // namespace firstk
