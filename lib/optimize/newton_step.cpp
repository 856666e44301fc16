#include "lib/optimize/newton_step.h"

#include <cmath>
#include <limits>

#include "lib/optimize/objective.h"

namespace firstk {

void NewtonProblem::centre(Vector& slopes) const {
  for (const auto& [weight, intercept, mean, is_constant] : offsets) {
    // Of a constant feature's slope, only rounding errors would be left.
    slopes[weight] = is_constant ? 0 : slopes[weight] - (mean * slopes[intercept]);
  }
}

void NewtonProblem::uncentre(Vector& direction) const {
  for (const Offset& offset : offsets) {
    direction[offset.intercept] -= offset.mean * direction[offset.weight];
  }
}

NewtonStep start_step(const NewtonProblem& problem, const Vector& x, const Expansion& expansion) {
  constexpr double rounding_of_sums = 1e-13;
  NewtonStep step{expansion.value + l1_penalty(problem.l1, x), 0, Vector(x.size())};
  step.gradient = expansion.gradient;
  step.noise = rounding_of_sums * step.value;
  for (std::size_t j = 0; j < x.size(); ++j) {
    step.noise += std::numeric_limits<double>::epsilon() * std::abs(x[j] * expansion.gradient[j]);
  }
  return step;
}

}  // namespace firstk
