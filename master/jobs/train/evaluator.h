#pragma once

#include "master/jobs/train/problem.h"
#include "master/jobs/train/resident_set.h"

namespace firstk {

/// Evaluates a problem over all its rows. Each evaluation is one pass of the workers: a round that
/// is exact under every scheme, and that is no step of the fit.
class Evaluator {
 public:
  Evaluator(const Problem& problem, ResidentSet& resident, ResidentSet::Check check = {})
      : problem_(problem), resident_(resident), check_(std::move(check)) {}

  [[nodiscard]] const Problem& problem() const { return problem_; }

  /// A Problem::MeanLoss.
  double mean_loss(Vector parameters, std::span<double> gradient) const {
    return resident_.mean_gradient(std::move(parameters), 0, 1, gradient, &check_);
  }
  /// A Derivatives::MeanOverRows.
  [[nodiscard]] Vector mean_curvature(const CurvatureRequest& request, const Block& operand) const {
    return resident_.mean_curvature(request, operand, &check_);
  }
  /// The whole objective at these parameters.
  [[nodiscard]] double value_at(const Vector& parameters) const {
    Vector unused(parameters.size());
    return mean_loss(parameters, unused) + problem_.penalty_at(parameters);
  }
  [[nodiscard]] double value_at_start() const { return value_at(problem_.cold_parameters()); }

 private:
  const Problem& problem_;
  ResidentSet& resident_;
  ResidentSet::Check check_;
};

}  // namespace firstk
