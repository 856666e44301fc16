#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "lib/optimize/objective.h"

namespace firstk {

/// Minimises objective + Σ l1[i]·|x[i]| by L-BFGS, which with a penalty becomes our variant of
/// Andrew and Gao's OWL-QN. It works best where the Hessian is near the identity.
class Lbfgs {
 public:
  enum class Status : std::uint8_t {
    running,
    /// The last eighth of the steps, and at least four, gained less than `tol` of the objective; or
    /// the next one promises less than tol^1.5.
    converged,
    /// No step along the gradient lowers the objective, as where the gradient is wrong.
    stalled,
    /// The objective or its gradient is not finite at the start.
    not_finite,
  };

  Lbfgs(Objective objective, std::vector<double> start, std::vector<double> l1, double tol);

  /// Evaluates the objective exactly once. Once the status is final, that changes nothing.
  void step();

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const std::vector<double>& x() const { return x_; }
  /// With the penalty. These two are valid after the first step.
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double first_value() const { return first_value_; }
  /// A guess at how far it has got, from 0 to 1.
  [[nodiscard]] double progress() const;

 private:
  struct Pair {
    std::vector<double> step;
    std::vector<double> change;  ///< Of the gradient.
    double product = 0;
  };

  void choose_direction();
  void find_steepest();
  void apply_inverse_hessian();
  /// Returns the change that the slope predicts for the trial point.
  double place_trial();
  [[nodiscard]] double change_to(double trial_value) const;
  void accept(double trial_value, double change);
  void back_off(double factor);

  [[nodiscard]] double scale() const;
  [[nodiscard]] double recent_gain() const;
  [[nodiscard]] bool penalised(std::size_t i) const { return !l1_.empty() && l1_[i] > 0; }

  Objective objective_;
  std::vector<double> l1_;
  double tol_;
  Status status_ = Status::running;
  bool started_ = false;

  std::vector<double> x_;
  std::vector<double> gradient_;
  double value_ = 0;
  double first_value_ = 0;
  std::deque<Pair> pairs_;
  double inverse_curvature_ = 1;
  std::vector<double> gains_;

  /// The shortest subgradient at x.
  std::vector<double> steepest_;
  std::vector<double> direction_;
  double promised_gain_ = 0;
  double length_ = 1;
  int failures_ = 0;
  std::vector<double> trial_;
  std::vector<double> trial_gradient_;
};

}  // namespace firstk
