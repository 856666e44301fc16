#pragma once

#include <span>
#include <vector>

#include "lib/base/time.h"

namespace firstk {

class Evaluator;

/// The true objective over the time of a fit. It keeps evenly spaced models, and evaluates them
/// afterwards, so that the fit is not held up.
class LearningCurve {
 public:
  struct Point {
    std::size_t step = 0;
    Seconds time = 0;
    double objective = 0;
  };

  explicit LearningCurve(Time start) : start_(start) {}

  void note(std::size_t step, Time now, std::span<const double> parameters);
  /// A pass over the data for each point. The last one is the latest step's.
  [[nodiscard]] std::vector<Point> evaluate(const Evaluator& evaluator) const;

 private:
  struct Snapshot {
    std::size_t step = 0;
    Time time = 0;
    std::vector<double> parameters;
  };

  Time start_;
  std::size_t stride_ = 1;
  std::vector<Snapshot> snapshots_;
};

}  // namespace firstk
