#pragma once

#include <cmath>
#include <functional>
#include <span>

namespace firstk {

/// Returns the smooth part of the objective at x, and writes its gradient.
using Objective = std::function<double(std::span<const double> x, std::span<double> gradient)>;

/// Σ l1[i] · |x[i]|. An empty `l1` is no penalty.
inline double l1_penalty(std::span<const double> l1, std::span<const double> x) {
  double sum = 0;
  for (std::size_t i = 0; i < l1.size(); ++i) sum += l1[i] * std::abs(x[i]);
  return sum;
}

/// The part of the objective by which a converged fit may miss the optimum. Rounding errors often
/// rule out a proof of less, though a fit with a smaller `tol` still goes on for as long as it
/// gains.
inline double allowed_part(double tol) { return std::fmax(tol, 1e-6); }

/// The nearest number to `value` after it has moved towards zero by up to `amount`.
inline double shrink(double value, double amount) {
  return std::abs(value) <= amount ? 0 : value - std::copysign(amount, value);
}

}  // namespace firstk
