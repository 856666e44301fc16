#include "lib/optimize/newton.h"

#include <algorithm>

#include "lib/matrix/vector_kernels.h"
#include "lib/optimize/least_norm.h"
#include "lib/optimize/objective.h"

namespace firstk {
namespace {

constexpr int most_idle_steps = 12;

bool fits_a_factor(const NewtonProblem& problem) {
  return problem.free.size() <= problem.most_factored;
}

}  // namespace

bool Newton::can_factor(const NewtonProblem& problem, const Vector& x) {
  const std::size_t nonzeros = x.size() - static_cast<std::size_t>(std::ranges::count(x, 0.0));
  return fits_a_factor(problem) || (!problem.l1.empty() && 2 * nonzeros <= problem.most_factored);
}

Newton::Newton(NewtonProblem problem, Vector start, double value, Goal goal)
    : problem_(std::move(problem)), goal_(goal), x_(std::move(start)), value_(value) {}

void Newton::step() {
  const NewtonStep step = can_factor(problem_, x_)
                              ? factoring_.step_from(x_, std::isinf(last_gain_))
                              : sketched_step(problem_, x_, allowed_gap(value_));
  const double allowed = allowed_gap(step.value);
  // No loss is negative, so a tiny objective needs no further proof.
  bool proven = step.value <= allowed;
  const bool polished = step.gain <= goal_.tol * step.value || step.gain > last_gain_ / 4;
  // Where another step costs only one pass, the proof can wait for the last.
  bool close = proven || (step.gain <= allowed && (polished || !problem_.looks_ahead));
  bool flattens = false;
  if (close && !proven && (!problem_.quadratic || !step.held.empty())) {
    const Section section = problem_.objective.section(x_, {step.direction});
    flattens = section.flattens;
    close = !pulls_held(step, section);
  }
  proven |= close && step.optimal && !flattens;

  std::optional<LinePoint> next = proven ? end_of_proven(step, polished && step.value > allowed)
                                         : LineSearch(problem_, x_, step).search(flattens);
  const bool moves = next && next->x != x_;

  rank_ = step.rank;
  value_ = moves ? next->value : step.value;
  if (moves) x_ = std::move(next->x);
  const bool idle = step.value - value_ <= 1e-3 * allowed;
  idle_steps_ = idle ? idle_steps_ + 1 : 0;
  was_close_ = idle && (was_close_ || close);
  last_gain_ = step.gain;
  if (proven && polished) {
    status_ = Status::converged;
  } else if (!moves || idle_steps_ == most_idle_steps) {
    status_ = was_close_ ? Status::converged : Status::stalled;
  }
}

std::optional<LinePoint> Newton::end_of_proven(const NewtonStep& step, bool is_last) const {
  const LineSearch line(problem_, x_, step);
  // Such a step changes the curvature so little that it needs no pass to be trusted.
  if (is_last && problem_.looks_ahead) return line.predicted();
  LinePoint end = line.at(1);
  return end.value <= step.value + step.noise ? std::optional(std::move(end)) : std::nullopt;
}

double Newton::allowed_gap(double value) const {
  return allowed_part(goal_.tol) * std::max(value, 1e-9 * goal_.first_value);
}

// The step changes the gradient in the held coordinates too, and may push one beyond its penalty.
bool Newton::pulls_held(const NewtonStep& step, const Section& section) const {
  Vector slopes = step.gradient;
  add_scaled(1, section.products[0], slopes);
  problem_.centre(slopes);
  return std::ranges::any_of(step.held, [&](std::size_t j) {
    return x_[j] + step.direction[j] != 0 || std::abs(slopes[j]) > (1 + 1e-7) * problem_.l1[j];
  });
}

void Newton::list_state(SavedState& state) {
  state.keep("newton status", status_);
  state.keep("newton x", x_);
  state.keep("newton value", value_);
  state.keep("newton gain", last_gain_);
  state.keep("newton idle steps", idle_steps_);
  state.keep("newton was close", was_close_);
}

double Newton::progress() const {
  if (status_ != Status::running) return 1;
  if (!(last_gain_ < value_)) return 0;
  return std::min(std::log(last_gain_ / value_) / std::log(goal_.tol), 0.99);
}

bool Newton::has_lost_curvature() {
  if (rank_ == problem_.free.size()) return false;
  const Vector zero(x_.size());
  const NewtonStep at_zero = fits_a_factor(problem_)
                                 ? FactoringStepper(problem_).step_from(zero, true)
                                 : sketched_step(problem_, zero, 0);
  return rank_ < at_zero.rank;
}

void Newton::move_to_least_norm(const Indices& measured) {
  Vector x = fits_a_factor(problem_) ? without_parts_along(factoring_.null_space(), x_, measured)
                                     : shortest_equivalent(problem_, x_, measured);
  if (x == x_) return;
  // A direction may be flat only near x, as where it moves rows that are beyond a hinge.
  const double value = problem_.objective.expand(x, {}).value;
  if (!(value <= value_ + (allowed_gap(value_) / 10))) return;
  x_ = std::move(x);
  value_ = value;
}

}  // namespace firstk
