#pragma once

#include "lib/optimize/second_order.h"

namespace firstk {

/// A weight whose feature lies far from zero, so that it moves the scores almost as its intercept
/// does. In centred coordinates, the intercept follows the weight and takes that part off.
struct Offset {
  std::size_t weight = 0;
  std::size_t intercept = 0;
  /// These two describe the feature.
  double mean = 0;
  bool is_constant = false;
};

/// What Newton's method minimises: objective + Σ l1[i]·|x[i]|, over the free coordinates.
struct NewtonProblem {
  SecondOrderObjective& objective;
  /// Empty where there is no L1 penalty.
  Vector l1;
  /// Ascending.
  Indices free;
  /// The largest Hessian that may be summed and factored.
  std::size_t most_factored = 0;
  /// Whether the Hessian is the same everywhere.
  bool quadratic = false;
  /// The curvature that the L2 penalty gives each weight.
  double l2 = 0;
  std::vector<Offset> offsets;
  /// Whether a Hessian costs so little that a line search should ask for one at the whole step. The
  /// objective must then remember its last expansion, which the next step needs.
  bool looks_ahead = false;

  /// Turns slopes into those along the centred coordinates.
  void centre(Vector& slopes) const;
  /// Turns a direction in the centred coordinates into one in the parameters.
  void uncentre(Vector& direction) const;
};

/// The step to the minimum of the quadratic model at a point.
struct NewtonStep {
  /// At the point, with the penalty.
  double value = 0;
  /// How much it can change when the point is rounded to float64.
  double noise = 0;
  Vector direction;
  /// What the model promises.
  double gain = 0;
  /// False where the model's minimum may be lower still.
  bool optimal = true;
  /// Free coordinates that the step leaves at zero.
  Indices held;
  /// At the point, without the L1 penalty.
  Vector gradient;
  /// In how many independent directions the model is known to curve.
  std::size_t rank = 0;
};

/// A step with its value and noise, and no direction yet.
NewtonStep start_step(const NewtonProblem& problem, const Vector& x, const Expansion& expansion);

/// By conjugate gradients, for any number of coordinates. The step need be exact only where it
/// promises less than `small_gain`.
NewtonStep sketched_step(const NewtonProblem& problem, const Vector& x, double small_gain);

}  // namespace firstk
