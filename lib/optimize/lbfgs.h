#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "lib/base/saved_state.h"
#include "lib/optimize/objective.h"

namespace firstk {

/// Minimises objective + Σ l1[i]·|x[i]| by L-BFGS, which with a penalty becomes our variant of
/// Andrew and Gao's OWL-QN. It works best where the Hessian is near the identity.
class Lbfgs {
 public:
  enum class Status : std::uint8_t {
    running,
    /// The last eighth of the steps, and at least four, gained less than `tol` of the objective; or
    /// the next one promises less than tol^1.5. A GapBound has to agree, or else a long further
    /// search has to find nothing.
    converged,
    /// No step along the gradient lowers the objective, as where the gradient is wrong.
    stalled,
    /// The objective or its gradient is not finite at the start.
    not_finite,
  };

  /// The most by which a point with this value and shortest subgradient can miss the minimum.
  using GapBound = std::function<double(double value, std::span<const double> slope)>;

  struct Pair {
    std::vector<double> step;
    std::vector<double> change;  ///< Of the gradient.
    double product = 0;
  };
  /// What the steps have shown of the curvature.
  struct Memory {
    std::deque<Pair> pairs;
    double inverse_curvature = 1;
  };

  Lbfgs(Objective objective, std::vector<double> start, std::vector<double> l1, double tol,
        GapBound gap_bound = {});

  /// Before the first step: takes over the memory of a search on a similar objective.
  void remember(Memory memory) { memory_ = std::move(memory); }

  /// Evaluates the objective exactly once. Once the status is final, that changes nothing.
  void step();
  /// Where the next step will do that.
  const std::vector<double>& next_point();

  /// All that `step` goes on from, which an exception from the objective leaves usable.
  void list_state(SavedState& state);

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const std::vector<double>& x() const { return x_; }
  /// With the penalty. These two are valid after the first step.
  [[nodiscard]] double value() const { return value_; }
  [[nodiscard]] double first_value() const { return first_value_; }
  /// What the slope predicts for a whole next step.
  [[nodiscard]] double promised_gain() const { return promised_gain_; }
  [[nodiscard]] const Memory& memory() const { return memory_; }
  /// The GapBound at x, which needs one to have been given.
  [[nodiscard]] double largest_gap() const;
  /// Whether progress has stopped, though the GapBound leaves room for a gain.
  [[nodiscard]] bool is_in_doubt() const { return check_.has_value(); }
  /// Whether it has converged, and the GapBound agrees.
  [[nodiscard]] bool is_proven() const;
  /// Ends it as converged if the GapBound is at most this part of the objective.
  void accept_within(double part);
  /// Takes back a convergence that is not proven, unless no further step is possible.
  void insist();
  /// A guess at how far it has got, from 0 to 1.
  [[nodiscard]] double progress() const;

 private:
  /// Progress has stopped, but the gradient leaves room for a gain in some flat direction.
  struct ConvergenceCheck {
    std::size_t last_step = 0;
    double gained = 0;
  };

  void try_step();
  void choose_direction();
  /// What the penalty adds to a whole step beyond its slope, through weights that change sign.
  [[nodiscard]] double cost_of_crossing() const;
  void find_steepest();
  void apply_inverse_hessian();
  /// Returns the change that the slope predicts for the trial point.
  double place_trial();
  [[nodiscard]] double change_to(double trial_value) const;
  void accept(double trial_value, double change);
  void back_off(double factor);
  void doubt_convergence();
  void resolve_doubt();

  [[nodiscard]] double scale() const;
  [[nodiscard]] double recent_gain() const;
  [[nodiscard]] bool penalised(std::size_t i) const { return !l1_.empty() && l1_[i] > 0; }

  Objective objective_;
  std::vector<double> l1_;
  double tol_;
  GapBound gap_bound_;
  Status status_ = Status::running;
  std::size_t steps_ = 0;
  std::optional<ConvergenceCheck> check_;

  std::vector<double> x_;
  std::vector<double> gradient_;
  double value_ = 0;
  double first_value_ = 0;
  Memory memory_;
  std::vector<double> gains_;

  /// The shortest subgradient at x.
  std::vector<double> steepest_;
  /// The GapBound at x, once it has been asked for.
  mutable std::optional<double> largest_gap_;
  std::vector<double> direction_;
  bool stop_at_zero_ = false;
  double promised_gain_ = 0;
  double predicted_ = 0;
  double length_ = 1;
  int failures_ = 0;
  std::vector<double> trial_;
  std::vector<double> trial_gradient_;
};

}  // namespace firstk
