#pragma once

#include "lib/optimize/second_order.h"

namespace firstk {

/// Cholesky's factor L of as many columns of a symmetric matrix as are clearly independent.
class Cholesky {
 public:
  Cholesky() = default;
  /// A column becomes a pivot only if what the earlier pivots leave of its diagonal entry is over
  /// `least_part` of it, and above its noise. The column that is furthest above its noise is next.
  /// `signal_to_noise` has each whole diagonal entry over its noise.
  Cholesky(const Vectors& matrix, const Vector& signal_to_noise, double least_part);

  [[nodiscard]] const Indices& pivots() const { return pivots_; }

  /// L⁻¹ times the entries of b at the pivots.
  [[nodiscard]] Vector forward(const Vector& b) const;
  /// L⁻ᵀy at the pivots, and zeros elsewhere.
  [[nodiscard]] Vector backward(Vector y) const;

 private:
  Indices pivots_;
  /// The row of L for each column of the matrix. A pivot's row ends on the diagonal.
  Vectors rows_;
};

}  // namespace firstk
