#include "lib/optimize/newton_cg.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

constexpr int most_newton_steps = 20;
constexpr int most_products = 200;
constexpr double shortest_length = 1e-6;

}  // namespace

NewtonCg::NewtonCg(std::vector<double> start, double reduction)
    : reduction_(reduction), x_(start), trial_(std::move(start)) {}

void NewtonCg::give_gradient(double value, std::vector<double> gradient) {
  if (newton_steps_ == 0) {
    target_ = reduction_ * norm(gradient);
  } else {
    // Near the minimum the gain is lost in the value's rounding errors.
    const double allowed =
        value_ + (1e-4 * length_ * dot(gradient_, step_)) + (1e-14 * std::abs(value_));
    if (std::isnan(value) || value > allowed) return try_step(length_ / 2);
  }
  x_ = trial_;
  value_ = value;
  gradient_ = std::move(gradient);
  const double slope = norm(gradient_);
  if (slope <= target_ || !std::isfinite(slope) || ++newton_steps_ > most_newton_steps) {
    need_ = Need::nothing;
    return;
  }
  step_.assign(x_.size(), 0);
  residual_ = step_;
  add_scaled(-1, gradient_, residual_);
  direction_ = residual_;
  products_ = 0;
  need_ = Need::hessian_product;
}

void NewtonCg::give_hessian_product(std::span<const double> product) {
  const double curvature = dot(direction_, product);
  if (curvature <= 0 || std::isnan(curvature)) {
    if (products_ == 0) step_ = direction_;
    return try_step(1);
  }
  const double before = dot(residual_, residual_);
  add_scaled(before / curvature, direction_, step_);
  add_scaled(-before / curvature, product, residual_);
  const double after = dot(residual_, residual_);
  // Far from the minimum, the quadratic model is not worth solving exactly.
  const double enough = std::max(target_ / 2, norm(gradient_) / 20);
  if (std::sqrt(after) <= enough || ++products_ == most_products) return try_step(1);
  for (std::size_t i = 0; i < x_.size(); ++i) {
    direction_[i] = residual_[i] + (after / before * direction_[i]);
  }
}

void NewtonCg::try_step(double length) {
  length_ = length;
  trial_ = x_;
  add_scaled(length, step_, trial_);
  need_ = length < shortest_length ? Need::nothing : Need::gradient;
}

}  // namespace firstk
