#pragma once

#include <optional>

#include "lib/optimize/hessian_factor.h"
#include "lib/optimize/newton_step.h"

namespace firstk {

/// Sums the Hessian and factors it. Where an L1 penalty holds most coordinates at zero, it takes
/// only the others and those nearest to leaving zero.
class FactoringStepper {
 public:
  explicit FactoringStepper(const NewtonProblem& problem) : problem_(problem) {}

  NewtonStep step_from(const Vector& x, bool is_first);
  /// The directions in which the last model was flat.
  [[nodiscard]] Vectors null_space() const;

 private:
  Indices choose_coordinates(const Vector& x, Indices& held);
  /// Takes and gives vectors in the chosen coordinates.
  Section section(const Vector& x, Vectors directions);

  const NewtonProblem& problem_;
  std::size_t size_ = 0;
  Indices chosen_;
  std::optional<HessianFactor> factor_;
};

}  // namespace firstk
