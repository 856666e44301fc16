#pragma once

#include <cmath>
#include <cstdint>

#include "lib/base/saved_state.h"
#include "lib/optimize/factoring_stepper.h"
#include "lib/optimize/line_search.h"

namespace firstk {

/// Newton's method with a line search, for a sum of losses that are never negative.
///
/// A step's promise bounds the gap only while the curvature lasts along it. One row with a huge
/// value can supply nearly all of that curvature, and lose it a few steps on. So a fit has
/// converged only when the promise is small and the step flattens no row. The rows' predicted
/// slopes are then a feasible point of the dual problem, whose gap is about the promise.
class Newton {
 public:
  enum class Status : std::uint8_t {
    running,
    converged,
    /// Rounding errors keep it from a gain that the model still promises.
    stalled,
  };

  struct Goal {
    /// It goes on until the gap is this part of the objective, or stops shrinking.
    double tol = 0;
    /// The objective of a model that has learnt nothing, against which an exact fit is judged.
    double first_value = 0;
  };

  /// Whether a step from x factors the Hessian. Otherwise it uses conjugate gradients.
  static bool can_factor(const NewtonProblem& problem, const Vector& x);

  Newton(NewtonProblem problem, Vector start, double value, Goal goal);
  Newton(const Newton&) = delete;
  Newton& operator=(const Newton&) = delete;

  /// Takes a few passes over the rows. An exception from the objective leaves the state as it was.
  void step();
  /// Ends it as converged where it is.
  void accept() { status_ = Status::converged; }
  void list_state(SavedState& state);

  [[nodiscard]] Status status() const { return status_; }
  [[nodiscard]] const Vector& x() const { return x_; }
  [[nodiscard]] double value() const { return value_; }
  /// A guess at how far it has got, from 0 to 1.
  [[nodiscard]] double progress() const;

  // These two must follow a step, with no checkpoint between.

  /// Whether the objective curves in fewer directions at x than at zero. Without a penalty, the
  /// loss then falls for ever along the others.
  [[nodiscard]] bool has_lost_curvature();
  /// Of the points with the same objective, moves to the one whose `measured` entries are shortest.
  void move_to_least_norm(const Indices& measured);

 private:
  [[nodiscard]] std::optional<LinePoint> end_of_proven(const NewtonStep& step, bool is_last) const;
  [[nodiscard]] double allowed_gap(double value) const;
  [[nodiscard]] bool pulls_held(const NewtonStep& step, const Section& section) const;

  NewtonProblem problem_;
  Goal goal_;
  FactoringStepper factoring_{problem_};
  std::size_t rank_ = 0;

  Status status_ = Status::running;
  Vector x_;
  double value_;
  double last_gain_ = HUGE_VAL;
  /// Steps in a row that have gained next to nothing, and whether one of them promised no more.
  int idle_steps_ = 0;
  bool was_close_ = false;
};

}  // namespace firstk
