#include "lib/optimize/newton_step.h"

#include <cmath>
#include <limits>

#include "lib/optimize/objective.h"

namespace firstk {

NewtonStep start_step(const NewtonProblem& problem, const Vector& x, const Expansion& expansion) {
  constexpr double rounding_of_sums = 1e-13;
  NewtonStep step{expansion.value + l1_penalty(problem.l1, x), 0, Vector(x.size())};
  step.noise = rounding_of_sums * step.value;
  for (std::size_t j = 0; j < x.size(); ++j) {
    step.noise += std::numeric_limits<double>::epsilon() * std::abs(x[j] * expansion.gradient[j]);
  }
  return step;
}

}  // namespace firstk
