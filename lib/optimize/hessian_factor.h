#pragma once

#include <functional>

#include "lib/optimize/cholesky.h"

namespace firstk {

/// A factor R of a Hessian H = RᵀR that is as accurate as a QR factorisation of the data.
///
/// Summing H squares the data's condition number, so a column that the others nearly explain is
/// lost in it. Such a column's basis vector is replaced by the combination that they leave
/// unexplained, and one more pass over the data measures the curvature along that. This repeats
/// until each basis vector is clearly independent, or is no larger than its own rounding errors.
/// It is our variant of CholeskyQR2 (Fukaya, Nakatsukasa, Yanagisawa and Yamamoto, 2014). Unlike a
/// tall QR it needs only sums over rows, which every gradient code can decode.
class HessianFactor {
 public:
  /// The section along these directions, at the Hessian's point and in its coordinates.
  using Measure = std::function<Section(const Vectors& directions)>;

  HessianFactor(Vectors hessian, std::size_t most_directions, const Measure& measure);

  [[nodiscard]] std::size_t rank() const { return cholesky_.pivots().size(); }
  /// False where some direction is neither in the factor nor known to be flat.
  [[nodiscard]] bool is_complete() const { return complete_; }

  /// The basis vectors that were replaced, and the slopes along them at the Hessian's point.
  [[nodiscard]] const Vectors& directions() const { return directions_; }
  [[nodiscard]] const Vector& slopes() const { return section_.slopes; }

  /// The q with Rᵀq = gradient. `slopes` are those along `directions()`.
  [[nodiscard]] Vector whiten(Vector gradient, const Vector& slopes) const;
  /// A d with Rd = q.
  [[nodiscard]] Vector solve(Vector q) const;
  /// The columns of R.
  [[nodiscard]] Vectors columns() const;
  /// A basis of the directions without curvature.
  [[nodiscard]] Vectors null_space() const;

 private:
  [[nodiscard]] Vector basis_vector(std::size_t j) const;
  /// The combination of the basis vectors with these coefficients.
  [[nodiscard]] Vector combine(Vector coefficients) const;
  /// The curvature that rounding errors alone give a direction.
  [[nodiscard]] double noise_of(const Vector& direction) const;
  /// For each basis vector, its curvature over that noise; 0 where it is not above the noise.
  [[nodiscard]] Vector signal_to_noise(const Vectors& gram) const;
  void replace(const Indices& unclear, const Vectors& gram);
  [[nodiscard]] Vectors gram_in_basis() const;

  Vectors hessian_;
  Cholesky cholesky_;
  /// Basis vector replaced_[i] is directions_[i]. All others are unit vectors.
  Indices replaced_;
  Vectors directions_;
  Section section_;
  Indices flat_;
  bool complete_ = false;
};

}  // namespace firstk
