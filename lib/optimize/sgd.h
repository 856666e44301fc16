#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "lib/base/saved_state.h"
#include "lib/optimize/objective.h"

namespace firstk {

struct SgdSchedule {
  std::size_t steps = 0;
  double learning_rate = 0;
  double momentum = 0;
  /// Whether the rate falls to zero along half a cosine.
  bool decay = true;
};

/// Gradient descent with momentum, and a proximal step for the penalty Σ l1[i]·|x[i]|:
///   v ← momentum·v + gradient,   x ← shrink(x − rate·v, rate·l1 / (1 − momentum)).
/// As v averages many gradients, noise seldom moves a weight off zero.
class Sgd {
 public:
  Sgd(std::vector<double> start, std::vector<double> l1, SgdSchedule schedule);

  void step(std::span<const double> gradient) {
    move(gradient, 1);
    end_step();
  }

  /// A part of a step, for gradients that come one by one. Lengths that add up to 1 take the
  /// velocity as far towards a steady gradient as one whole step does.
  void move(std::span<const double> gradient, double length);
  void end_step() { ++steps_done_; }

  void go_on_from(std::size_t steps, std::vector<double> x, std::vector<double> velocity) {
    steps_done_ = steps;
    x_ = std::move(x);
    velocity_ = std::move(velocity);
  }

  void list_state(SavedState& state) {
    state.keep("steps", steps_done_);
    state.keep("x", x_);
    state.keep("velocity", velocity_);
  }

  [[nodiscard]] std::size_t steps_done() const { return steps_done_; }
  [[nodiscard]] const std::vector<double>& x() const { return x_; }
  [[nodiscard]] const std::vector<double>& velocity() const { return velocity_; }

 private:
  std::vector<double> l1_;
  SgdSchedule schedule_;
  std::size_t steps_done_ = 0;
  std::vector<double> x_;
  std::vector<double> velocity_;
};

/// The largest eigenvalue in size of a symmetric matrix, roughly, from a few power iterations.
double largest_eigenvalue(
    std::size_t size,
    const std::function<void(std::span<const double> x, std::span<double> product)>& multiply);

}  // namespace firstk
