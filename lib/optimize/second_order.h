#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace firstk {

using Vector = std::vector<double>;
/// A matrix, as a list of its columns.
using Vectors = std::vector<Vector>;
using Indices = std::vector<std::size_t>;

/// A function's value and derivatives at one point.
struct Expansion {
  double value = 0;
  Vector gradient;
  /// The Hessian's diagonal, where no coordinates were chosen. It is centred: see Offset.
  Vector diagonal;
  /// The Hessian among the chosen coordinates.
  Vectors hessian;
};

/// A function's value at one point, and its derivatives along the columns of a matrix V.
struct Section {
  double value = 0;
  /// Vᵀg, summed row by row, so that it is accurate even where g is not.
  Vector slopes;
  /// HV.
  Vectors products;
  /// VᵀHV, likewise summed row by row.
  Vectors curvatures;
  /// Whether a step of V's first column takes some row over half way to where its loss is flat.
  /// That row's curvature is then about to vanish, and may hide a large gain.
  bool flattens = false;
};

/// A smooth convex function that is a sum over rows. Each call costs a pass over them.
class SecondOrderObjective {
 public:
  virtual ~SecondOrderObjective() = default;

  /// `chosen` is ascending, and may be empty.
  virtual Expansion expand(const Vector& x, const Indices& chosen) = 0;
  virtual Section section(const Vector& x, const Vectors& directions) = 0;
};

/// The entries of `whole` at `chosen`.
inline Vector entries_at(const Vector& whole, const Indices& chosen) {
  Vector part(chosen.size());
  for (std::size_t i = 0; i < chosen.size(); ++i) part[i] = whole[chosen[i]];
  return part;
}

/// A vector of this size that has `part` at `chosen`, and zeros elsewhere.
inline Vector spread_to(const Vector& part, const Indices& chosen, std::size_t size) {
  Vector whole(size);
  for (std::size_t i = 0; i < chosen.size(); ++i) whole[chosen[i]] = part[i];
  return whole;
}

}  // namespace firstk
