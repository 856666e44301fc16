#pragma once

#include <memory>
#include <optional>

#include "lib/optimize/cholesky.h"

namespace firstk {

/// Finds the step d that minimises gᵀd + ½·dᵀ(H + diag(l2))d + Σ l1[j]·|x[j] + d[j]|, for many g
/// and x under one H.
///
/// Sweeps of coordinate descent find which coordinates are zero, and Cholesky's method solves for
/// the others. Its factor is kept for as long as those stay the same. This is far cheaper than
/// solve_lasso along a path of penalties, but only as accurate as H itself.
class QuadraticModel {
 public:
  struct Step {
    Vector direction;
    /// How much lower the model is there.
    double gain = 0;
  };

  /// Each penalty has an entry for each coordinate.
  QuadraticModel(std::shared_ptr<const Vectors> hessian, Vector l2, Vector l1)
      : hessian_(std::move(hessian)), l2_(std::move(l2)), l1_(std::move(l1)) {}

  /// Nothing where H is too near to singular for that. A gain below `negligible` may be missed.
  std::optional<Step> minimise(const Vector& x, const Vector& gradient, double negligible);

 private:
  enum class FaceStep : std::uint8_t { whole, stopped_at_zero, singular };

  void move(std::size_t j, double to);
  /// Returns about what it has gained.
  double sweep();
  /// To the minimum over the coordinates that are not zero, or to where the first gets there.
  FaceStep step_in_face();

  std::shared_ptr<const Vectors> hessian_;
  Vector l2_;
  Vector l1_;
  /// x + d, and the smooth part's gradient there.
  Vector point_;
  Vector slopes_;
  Indices face_;
  Cholesky factor_;
};

}  // namespace firstk
