#include "master/jobs/train/learning_curve.h"

#include "master/jobs/train/evaluator.h"

namespace firstk {

void LearningCurve::note(std::size_t step, Time now, std::span<const double> parameters) {
  constexpr std::size_t most_points = 64;
  const auto off_stride = [&](const Snapshot& snapshot) { return snapshot.step % stride_ != 0; };
  if (!snapshots_.empty() && off_stride(snapshots_.back())) snapshots_.pop_back();
  if (snapshots_.size() >= most_points) {
    stride_ *= 2;
    std::erase_if(snapshots_, off_stride);
  }
  snapshots_.push_back({step, now, {parameters.begin(), parameters.end()}});
}

std::vector<LearningCurve::Point> LearningCurve::evaluate(const Evaluator& evaluator) const {
  std::vector<Point> points;
  points.reserve(snapshots_.size());
  for (const auto& [step, time, parameters] : snapshots_) {
    points.push_back({step, time - start_, evaluator.value_at(parameters)});
  }
  return points;
}

}  // namespace firstk
