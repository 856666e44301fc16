#include "master/jobs/train/working_set.h"

#include <algorithm>

#include "lib/optimize/lbfgs.h"

namespace firstk {
namespace {

constexpr std::size_t fewest_features_to_narrow = 50'000;
constexpr int most_working_sets = 10;
// The first set is seldom the last, so it is worth only a rough fit.
constexpr double rough_tol = 1e-3;
constexpr int most_narrow_steps = 1000;
// A weight whose slope is this near to its penalty may well leave 0 once the others have moved.
constexpr double near_the_penalty = 0.7;

/// Adds to `is_working`. Returns whether a feature outside it would leave 0 now.
bool widen(const Problem& problem, const Vector& x, const Vector& gradient,
           std::vector<bool>& is_working) {
  const std::size_t width = is_working.size() + 1;
  bool is_needed = false;
  for (std::size_t first = 0; first < x.size(); first += width) {
    for (std::size_t j = 0; j < is_working.size(); ++j) {
      const double slope = std::abs(gradient[first + j]);
      const double penalty = problem.l1_weights()[first + j];
      if (is_working[j] || (x[first + j] == 0 && slope <= near_the_penalty * penalty)) continue;
      is_working[j] = true;
      is_needed = is_needed || x[first + j] != 0 || slope > penalty;
    }
  }
  return is_needed;
}

void fit_narrowed(const SolverTask& task, const Indices& features, double tol, bool is_rough,
                  Vector& x) {
  const std::size_t width = task.problem.set().cols() + 1;
  Indices coordinates;
  for (std::size_t first = 0; first < x.size(); first += width) {
    for (const std::size_t j : features) coordinates.push_back(first + j);
    coordinates.push_back(first + width - 1);
  }
  const Problem narrow(task.problem, features, coordinates);
  const Objective objective = narrow.objective([&](Vector parameters, std::span<double> gradient) {
    return task.resident.narrowed_gradient({features.begin(), features.end()},
                                           std::move(parameters), gradient);
  });
  Lbfgs lbfgs(objective, entries_at(x, coordinates), narrow.l1_weights(),
              is_rough ? std::max(tol, rough_tol) : tol,
              std::bind_front(&Problem::gap_bound, &narrow));
  for (int step = 0; step < most_narrow_steps && lbfgs.status() == Lbfgs::Status::running; ++step) {
    lbfgs.step();
    if (is_rough && lbfgs.is_in_doubt()) break;
    lbfgs.accept_within(tol < 1e-7 ? tol : allowed_part(tol) / 2);
    task.session.set_stage("training", lbfgs.progress(), lbfgs.progress());
  }
  x = spread_to(lbfgs.x(), coordinates, x.size());
}

}  // namespace

HeadStart fit_working_sets(const SolverTask& task, double tol) {
  const Problem& problem = task.problem;
  const TrainingSet& set = problem.set();
  HeadStart start{problem.start()};
  // These rounds are no steps, so they would escape a limit on those.
  if (!problem.linear() || problem.l1_weights().empty() || !set.shape().sparse ||
      set.cols() < fewest_features_to_narrow || task.options.steps || task.most_steps ||
      task.checkpointer.has_resumed())
    return start;
  start.gradient = zeros(start.x.size());
  const Objective whole = problem.objective([&](Vector parameters, std::span<double> gradient) {
    start.loss = task.resident.mean_gradient(parameters, 0, 1, gradient);
    start.parameters = std::move(parameters);
    start.gradient.assign(gradient.begin(), gradient.end());
    return start.loss;
  });
  Vector gradient = zeros(start.x.size());
  std::vector<bool> is_working(set.cols());
  for (int round = 0; round < most_working_sets; ++round) {
    const double value = whole(start.x, gradient) + l1_penalty(problem.l1_weights(), start.x);
    if (round == 0 && std::isfinite(value)) start.first_value = value;
    if (!widen(problem, start.x, gradient, is_working) && round != 1) break;
    Indices features;
    for (std::size_t j = 0; j < is_working.size(); ++j) {
      if (is_working[j]) features.push_back(j);
    }
    if (3 * features.size() > set.cols()) break;
    fit_narrowed(task, features, tol, round == 0, start.x);
  }
  return start;
}

}  // namespace firstk
