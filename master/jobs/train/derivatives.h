#pragma once

#include <functional>

#include "lib/model/curvature_request.h"
#include "lib/model/formulation.h"
#include "lib/optimize/second_order.h"

namespace firstk {

/// The derivatives of mean loss + L2 penalty in a linear model's parameters, from sums over the
/// rows.
class Derivatives final : public SecondOrderObjective {
 public:
  /// Returns what the request asks for, over the total weight of the rows.
  using MeanOverRows = std::function<Vector(const CurvatureRequest&, Block operand)>;

  /// `diagonal` is the request for a diagonal, which says which features to centre.
  Derivatives(MeanOverRows mean, Ridge ridge, double total_weight, CurvatureRequest diagonal)
      : mean_(std::move(mean)),
        ridge_(ridge),
        total_weight_(total_weight),
        diagonal_(std::move(diagonal)) {}

  Expansion expand(const Vector& x, const Indices& chosen) override;
  /// See NewtonProblem::looks_ahead.
  void remember_hessians() { remembers_ = true; }
  Section section(const Vector& x, const Vectors& directions) override;

 private:
  /// The penalty's curvature in a parameter.
  [[nodiscard]] double l2_of(std::size_t parameter, std::size_t width) const {
    return parameter % width + 1 < width ? ridge_.l2 : 0;
  }

  MeanOverRows mean_;
  Ridge ridge_;
  double total_weight_;
  CurvatureRequest diagonal_;
  bool remembers_ = false;
  /// The last point with a Hessian, its chosen coordinates, and the expansion there.
  std::tuple<Vector, Indices, Expansion> last_;
};

}  // namespace firstk
