#pragma once

#include <optional>

#include "lib/optimize/newton_step.h"

namespace firstk {

struct LinePoint {
  Vector x;
  /// With the penalty.
  double value = 0;
  /// Just beyond the point, for a whole step.
  double slope = 0;
};

/// Searches along a Newton step. Each point that it tries costs a pass over the rows.
class LineSearch {
 public:
  /// All must outlive it.
  LineSearch(const NewtonProblem& problem, const Vector& x, const NewtonStep& step)
      : problem_(problem), x_(x), step_(step) {}

  [[nodiscard]] LinePoint at(double length) const { return evaluate(place(length)); }

  /// The end of the step, with the value that the model promises. It takes no pass.
  [[nodiscard]] LinePoint predicted() const { return {place(1), step_.value - step_.gain}; }

  /// A lower point, if there is one. With `far`, it goes on for as long as the value does not rise.
  [[nodiscard]] std::optional<LinePoint> search(bool far) const;

 private:
  [[nodiscard]] Vector place(double length) const;
  [[nodiscard]] LinePoint evaluate(Vector x) const;
  [[nodiscard]] LinePoint look_ahead() const;
  [[nodiscard]] bool is_no_higher(const LinePoint& point, double value) const;
  [[nodiscard]] LinePoint lengthen(LinePoint point, bool far) const;
  [[nodiscard]] std::optional<LinePoint> shorten() const;

  const NewtonProblem& problem_;
  const Vector& x_;
  const NewtonStep& step_;
};

}  // namespace firstk
