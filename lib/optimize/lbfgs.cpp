#include "lib/optimize/lbfgs.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "lib/base/bytes.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

constexpr double sufficient_decrease = 1e-4;
constexpr int most_failures = 30;
// Leaving the exponential tail of one outlier's logistic loss takes a step for each halving.
constexpr std::size_t fewest_steps_in_doubt = 50;

std::size_t most_pairs(std::size_t size) {
  constexpr std::size_t budget = std::size_t{512} << 20U;
  return std::clamp<std::size_t>(budget / (2 * sizeof(double) * (size + 1)), 4, 20);
}

}  // namespace

Lbfgs::Lbfgs(Objective objective, std::vector<double> start, std::vector<double> l1, double tol,
             GapBound gap_bound)
    : objective_(std::move(objective)),
      l1_(std::move(l1)),
      tol_(tol),
      gap_bound_(std::move(gap_bound)),
      x_(std::move(start)),
      gradient_(zeros(x_.size())),
      steepest_(zeros(x_.size())),
      direction_(zeros(x_.size())),
      trial_(zeros(x_.size())),
      trial_gradient_(zeros(x_.size())) {}

void Lbfgs::step() {
  if (steps_ == 0) {
    first_value_ = value_ = objective_(x_, gradient_) + l1_penalty(l1_, x_);
    ++steps_;
    if (std::isfinite(value_ + dot(gradient_, gradient_))) return choose_direction();
    status_ = Status::not_finite;
    return;
  }
  ++steps_;
  try {
    try_step();
  } catch (...) {
    --steps_;
    throw;
  }
  if (check_ && status_ == Status::running) resolve_doubt();
}

void Lbfgs::list_state(SavedState& state) {
  state.keep("status", status_);
  state.keep("steps", steps_);
  state.keep("x", x_);
  state.keep("gradient", gradient_);
  state.keep("value", value_);
  state.keep("first value", first_value_);
  state.keep("inverse curvature", memory_.inverse_curvature);
  state.keep("gains", gains_);
  state.keep("steepest", steepest_);
  largest_gap_.reset();
  state.keep("direction", direction_);
  state.keep("stop at zero", stop_at_zero_);
  state.keep("promised gain", promised_gain_);
  state.keep("length", length_);
  state.keep("failures", failures_);

  std::vector<double> doubt;
  if (check_) doubt = {static_cast<double>(check_->last_step), check_->gained};
  state.keep("doubt", doubt);
  if (doubt.size() == 2) check_ = {static_cast<std::size_t>(doubt[0]), doubt[1]};

  std::size_t count = memory_.pairs.size();
  state.keep("pairs", count);
  memory_.pairs.resize(count);
  for (std::size_t k = 0; k < count; ++k) {
    state.keep("step " + std::to_string(k), memory_.pairs[k].step);
    state.keep("change " + std::to_string(k), memory_.pairs[k].change);
    state.keep("product " + std::to_string(k), memory_.pairs[k].product);
  }
}

const std::vector<double>& Lbfgs::next_point() {
  if (steps_ == 0) return x_;
  // Clipping at zero can turn a long step uphill, and that takes no evaluation to see.
  while (status_ == Status::running && (predicted_ = place_trial()) >= 0) back_off(0.25);
  return status_ == Status::running ? trial_ : x_;
}

void Lbfgs::try_step() {
  next_point();
  if (status_ != Status::running) {
    objective_(x_, trial_gradient_);
    return;
  }
  const double trial_value = objective_(trial_, trial_gradient_) + l1_penalty(l1_, trial_);
  if (!std::isfinite(trial_value + norm(trial_gradient_))) return back_off(0.01);
  const double change = change_to(trial_value);
  if (change <= sufficient_decrease * predicted_) return accept(trial_value, change);
  // To the lowest point of the parabola through what is known.
  back_off(std::clamp(-predicted_ / (2 * (change - predicted_)), 1e-3, 0.5));
}

double Lbfgs::largest_gap() const {
  if (!largest_gap_) largest_gap_ = gap_bound_(value_, steepest_);
  return *largest_gap_;
}

bool Lbfgs::is_proven() const {
  return status_ == Status::converged && largest_gap() <= allowed_part(tol_) * value_;
}

void Lbfgs::accept_within(double part) {
  if (status_ == Status::running && largest_gap() <= part * value_) status_ = Status::converged;
}

void Lbfgs::insist() {
  if (status_ != Status::converged || failures_ >= most_failures || norm(steepest_) == 0) return;
  status_ = Status::running;
  check_.reset();
}

double Lbfgs::progress() const {
  if (status_ != Status::running) return 1;
  if (gains_.empty()) return 0;
  return std::clamp(std::log(recent_gain() / scale()) / std::log(tol_), 0.0, 0.99);
}

void Lbfgs::choose_direction() {
  find_steepest();
  direction_ = steepest_;
  apply_inverse_hessian();
  for (std::size_t i = 0; i < x_.size(); ++i) {
    const bool held = penalised(i) && x_[i] == 0 && steepest_[i] == 0;
    direction_[i] = held ? 0 : -direction_[i];
  }
  // Stopping one weight at zero leaves a narrow valley, and the search would never get along it.
  stop_at_zero_ = !l1_.empty() && cost_of_crossing() > -0.1 * dot(direction_, steepest_);
  for (std::size_t i = 0; stop_at_zero_ && i < x_.size(); ++i) {
    // A weight leaves zero only downhill.
    if (penalised(i) && x_[i] == 0 && direction_[i] * steepest_[i] > 0) direction_[i] = 0;
  }
  promised_gain_ = -dot(direction_, steepest_);
  length_ = 1;
  failures_ = 0;
  if (norm(steepest_) == 0) status_ = Status::converged;
}

double Lbfgs::cost_of_crossing() const {
  double cost = 0;
  for (std::size_t i = 0; i < l1_.size(); ++i) {
    const double side = x_[i] != 0 ? x_[i] : -steepest_[i];
    const double end = x_[i] + direction_[i];
    if (end * side < 0) cost += 2 * l1_[i] * std::abs(end);
  }
  return cost;
}

void Lbfgs::find_steepest() {
  largest_gap_.reset();
  steepest_ = gradient_;
  for (std::size_t i = 0; i < l1_.size(); ++i) {
    steepest_[i] =
        x_[i] == 0 ? shrink(gradient_[i], l1_[i]) : gradient_[i] + std::copysign(l1_[i], x_[i]);
  }
}

void Lbfgs::apply_inverse_hessian() {
  std::vector<double> factors(memory_.pairs.size());
  for (std::size_t k = memory_.pairs.size(); k-- > 0;) {
    factors[k] = dot(memory_.pairs[k].step, direction_) / memory_.pairs[k].product;
    add_scaled(-factors[k], memory_.pairs[k].change, direction_);
  }
  for (double& entry : direction_) entry *= memory_.inverse_curvature;
  for (std::size_t k = 0; k < memory_.pairs.size(); ++k) {
    const double back = dot(memory_.pairs[k].change, direction_) / memory_.pairs[k].product;
    add_scaled(factors[k] - back, memory_.pairs[k].step, direction_);
  }
}

double Lbfgs::place_trial() {
  double predicted = 0;
  for (std::size_t i = 0; i < x_.size(); ++i) {
    trial_[i] = x_[i] + (length_ * direction_[i]);
    if (stop_at_zero_ && penalised(i) && trial_[i] * x_[i] < 0) trial_[i] = 0;
    predicted += steepest_[i] * (trial_[i] - x_[i]);
  }
  return predicted;
}

// Near the optimum, the difference of two values is lost in their rounding errors. The trapezoid
// rule on the two gradients is then far more exact.
double Lbfgs::change_to(double trial_value) const {
  const double noise =
      (1e-9 * std::abs(value_)) + (1e-13 * std::sqrt(std::abs(value_) * std::abs(first_value_)));
  if (std::max(promised_gain_, std::abs(trial_value - value_)) > noise) return trial_value - value_;
  double change = 0;
  for (std::size_t i = 0; i < x_.size(); ++i) {
    change += (gradient_[i] + trial_gradient_[i]) / 2 * (trial_[i] - x_[i]);
    if (penalised(i)) change += l1_[i] * (std::abs(trial_[i]) - std::abs(x_[i]));
  }
  return change;
}

void Lbfgs::accept(double trial_value, double change) {
  Pair pair;
  if (memory_.pairs.size() == most_pairs(x_.size())) {
    pair = std::move(memory_.pairs.front());
    memory_.pairs.pop_front();
  }
  pair.step.resize(x_.size());
  pair.change.resize(x_.size());
  for (std::size_t i = 0; i < x_.size(); ++i) {
    pair.step[i] = trial_[i] - x_[i];
    // Weights that stay at zero are no part of the problem whose curvature we need.
    pair.change[i] = penalised(i) && pair.step[i] == 0 ? 0 : trial_gradient_[i] - gradient_[i];
  }
  pair.product = dot(pair.step, pair.change);
  if (pair.product > -1e-8 * change) {
    memory_.inverse_curvature = pair.product / dot(pair.change, pair.change);
    memory_.pairs.push_back(std::move(pair));
  } else {
    // The objective is flat or concave here, so a longer step will gain more.
    memory_.inverse_curvature *= 4 * length_;
    memory_.pairs.clear();
  }
  std::swap(x_, trial_);
  std::swap(gradient_, trial_gradient_);
  value_ = trial_value;
  gains_.push_back(-change);
  if (check_) check_->gained -= change;
  choose_direction();
  const bool settled =
      gains_.size() >= 4 && std::max(recent_gain(), promised_gain_) <= tol_ * scale();
  // One step's promise says little about flat directions, so it has to be far smaller.
  const bool exhausted = !memory_.pairs.empty() && promised_gain_ >= 0 &&
                         promised_gain_ <= std::pow(tol_, 1.5) * scale();
  if (settled || exhausted) doubt_convergence();
}

void Lbfgs::back_off(double factor) {
  length_ *= factor;
  if (promised_gain_ >= 0 && promised_gain_ <= 1e-4 * tol_ * scale()) doubt_convergence();
  if (status_ != Status::running || ++failures_ < most_failures) return;
  if (!memory_.pairs.empty()) {
    memory_.pairs.clear();
    choose_direction();
  } else {
    // Rounding errors in badly conditioned data can put the tolerance out of reach.
    const bool close = check_ || promised_gain_ <= std::max(tol_, 1e-8) * scale();
    status_ = close ? Status::converged : Status::stalled;
  }
}

void Lbfgs::doubt_convergence() {
  if (!gap_bound_) {
    status_ = Status::converged;
  } else if (!check_) {
    check_ = ConvergenceCheck{steps_ + std::max(steps_, fewest_steps_in_doubt)};
  }
}

// L-BFGS finds a flat direction only once the steep ones have next to nothing left to give.
void Lbfgs::resolve_doubt() {
  const double allowed = allowed_part(tol_) * scale();
  if (check_->gained > allowed) {
    check_.reset();
  } else if (steps_ >= check_->last_step || largest_gap() <= allowed) {
    status_ = Status::converged;
  }
}

// An exact fit has an objective of zero, against which no gain is small.
double Lbfgs::scale() const { return std::max(std::abs(value_), 1e-16 * std::abs(first_value_)); }

double Lbfgs::recent_gain() const {
  const std::size_t window = std::min(gains_.size(), std::max<std::size_t>(4, gains_.size() / 8));
  return std::accumulate(gains_.end() - static_cast<std::ptrdiff_t>(window), gains_.end(), 0.0);
}

}  // namespace firstk
