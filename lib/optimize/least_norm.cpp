#include "lib/optimize/least_norm.h"

#include <cmath>
#include <utility>

#include "lib/matrix/vector_kernels.h"

namespace firstk {

// Gram and Schmidt's method, in the inner product of the measured entries.
Vector without_parts_along(Vectors basis, Vector x, const Indices& measured) {
  for (std::size_t i = 0; i < basis.size(); ++i) {
    Vector part = spread_to(entries_at(basis[i], measured), measured, x.size());
    const double square = dot(part, part);
    if (square == 0) continue;
    for (double& entry : part) entry /= square;
    add_scaled(-dot(part, x), basis[i], x);
    for (std::size_t k = i + 1; k < basis.size(); ++k) {
      const double overlap = dot(part, basis[k]);
      if (overlap != 0) add_scaled(-overlap, basis[i], basis[k]);
    }
  }
  return x;
}

// Conjugate gradients for Hv = Hx, from zero and with no preconditioner, never leave the range of
// H. So they end at the shortest solution. The intercept, which is not measured, follows each
// direction so that its own equation always holds.
Vector shortest_equivalent(const NewtonProblem& problem, const Vector& x, const Indices& measured) {
  constexpr std::size_t most_iterations_to_shorten = 1000;
  constexpr std::size_t most_numbers_kept = std::size_t{1} << 26U;
  if (!problem.quadratic || problem.l2 > 0) return x;
  const auto times_hessian = [&](const Vector& vector) {
    return std::move(problem.objective.section(x, {vector}).products[0]);
  };
  const bool has_intercept = problem.free.size() > measured.size();
  const Vector of_intercept =
      has_intercept ? times_hessian(spread_to({1}, {x.size() - 1}, x.size())) : Vector();
  const auto with_intercept = [&](Vector vector) {
    vector.back() = 0;
    if (has_intercept) vector.back() = -dot(of_intercept, vector) / of_intercept.back();
    return vector;
  };

  Vector missing = with_intercept(x);
  Vector residual = times_hessian(missing);
  Vector direction(x.size());
  // Rounding errors would make the residuals repeat themselves, and the method crawl.
  Vectors earlier;
  const double first_square = dot(residual, residual);
  double last_square = 1;
  for (std::size_t iteration = 0; iteration < most_iterations_to_shorten; ++iteration) {
    residual.back() = 0;
    for (const Vector& unit : earlier) add_scaled(-dot(unit, residual), unit, residual);
    const double square = dot(residual, residual);
    if (square <= 1e-26 * first_square) {
      Vector shortest = x;
      add_scaled(-1, missing, shortest);
      return shortest;
    }
    if (earlier.size() * x.size() < most_numbers_kept) {
      add_scaled(1 / std::sqrt(square), residual, earlier.emplace_back(x.size()));
    }
    Vector next = residual;
    add_scaled(square / std::exchange(last_square, square), direction, next);
    direction = with_intercept(std::move(next));
    const Vector product = times_hessian(direction);
    const double length = square / dot(direction, product);
    if (length <= 0 || !std::isfinite(length)) break;
    add_scaled(-length, direction, missing);
    add_scaled(-length, product, residual);
  }
  return x;
}

}  // namespace firstk
