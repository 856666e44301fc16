#include "lib/optimize/quadratic_model.h"

#include <algorithm>

#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/objective.h"

namespace firstk {

std::optional<QuadraticModel::Step> QuadraticModel::minimise(const Vector& x,
                                                             const Vector& gradient,
                                                             double negligible) {
  constexpr int most_faces = 200;
  point_ = x;
  slopes_ = gradient;
  const bool has_l1 = std::ranges::any_of(l1_, [](double each) { return each > 0; });
  for (int faces = 0;; ++faces) {
    // These sweeps cost at most about as much as a factor.
    for (std::size_t left = has_l1 ? 2 + (face_.size() / 8) : 0; left > 0 && sweep() > negligible;)
      --left;
    const FaceStep step = step_in_face();
    // Under an L1 penalty, the sweeps decide among features that explain each other.
    if (faces == most_faces || (step == FaceStep::singular && !has_l1)) return std::nullopt;
    if (step != FaceStep::stopped_at_zero && (!has_l1 || sweep() <= negligible)) break;
  }
  Step step{point_};
  for (std::size_t j = 0; j < x.size(); ++j) {
    step.direction[j] -= x[j];
    step.gain -= ((gradient[j] + slopes_[j]) / 2 * step.direction[j]) +
                 (l1_[j] * (std::abs(point_[j]) - std::abs(x[j])));
  }
  return std::isfinite(step.gain) ? std::optional(std::move(step)) : std::nullopt;
}

void QuadraticModel::move(std::size_t j, double to) {
  const double change = to - point_[j];
  if (change == 0) return;
  point_[j] = to;
  add_scaled(change, (*hessian_)[j], slopes_);
  slopes_[j] += change * l2_[j];
}

double QuadraticModel::sweep() {
  double gain = 0;
  for (std::size_t j = 0; j < point_.size(); ++j) {
    const double curvature = (*hessian_)[j][j] + l2_[j];
    if (curvature <= 0) continue;
    const double to = shrink(point_[j] - (slopes_[j] / curvature), l1_[j] / curvature);
    gain += curvature * (to - point_[j]) * (to - point_[j]) / 2;
    move(j, to);
  }
  return gain;
}

QuadraticModel::FaceStep QuadraticModel::step_in_face() {
  constexpr double least_part = 1e-11;
  Indices face;
  Vector downhill;
  for (std::size_t j = 0; j < point_.size(); ++j) {
    if (point_[j] == 0 && l1_[j] > 0) continue;
    face.push_back(j);
    downhill.push_back(-slopes_[j] - std::copysign(l1_[j], point_[j]));
  }
  if (face != face_) {
    face_ = face;
    Vectors matrix;
    for (std::size_t i = 0; i < face.size(); ++i)
      matrix.emplace_back(entries_at((*hessian_)[face[i]], face))[i] += l2_[face[i]];
    factor_ = Cholesky(matrix, Vector(face.size(), 1 / least_part), least_part);
  }
  const Vector direction = factor_.backward(factor_.forward(downhill));
  double length = 1;
  std::optional<std::size_t> stop;
  for (std::size_t i = 0; i < face.size(); ++i) {
    const double to_zero = -point_[face[i]] / direction[i];
    if (l1_[face[i]] > 0 && to_zero > 0 && to_zero < length)
      std::tie(length, stop) = std::pair(to_zero, i);
  }
  for (std::size_t i = 0; i < face.size(); ++i)
    move(face[i], i == stop ? 0 : point_[face[i]] + (length * direction[i]));
  if (stop) return FaceStep::stopped_at_zero;
  return factor_.pivots().size() < face.size() ? FaceStep::singular : FaceStep::whole;
}

}  // namespace firstk
