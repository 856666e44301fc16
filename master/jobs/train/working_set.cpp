#include <algorithm>
#include <queue>

#include "master/jobs/train/head_start.h"

namespace firstk {
namespace {

constexpr std::size_t fewest_features_to_narrow = 50'000;
constexpr int most_working_sets = 10;
constexpr int most_narrow_steps = 1000;
constexpr std::size_t fewest_candidates = 100;

/// Adds to `is_working` the features that would leave 0 now, and returns whether there are any.
/// As many again come with them: those that are nearest to doing so.
bool widen(const Problem& problem, const Vector& x, const Vector& gradient,
           std::vector<bool>& is_working) {
  const std::size_t width = is_working.size() + 1;
  // The coordinates have one scale, so their distances compare.
  const auto for_each_outside = [&](const auto& visit) {
    for (std::size_t first = 0; first < x.size(); first += width) {
      for (std::size_t j = 0; j < is_working.size(); ++j) {
        const double penalty = problem.l1_weights()[first + j];
        if (is_working[j] || penalty == 0) continue;
        visit(j, x[first + j] != 0 ? -HUGE_VAL : penalty - std::abs(gradient[first + j]));
      }
    }
  };
  std::size_t needed = 0;
  for_each_outside([&](std::size_t j, double distance) {
    // A warm start keeps all its weights.
    if (distance == -HUGE_VAL) is_working[j] = true;
    needed += distance < 0 ? 1 : 0;
  });
  if (needed == 0) return false;
  // Of very many, most stay 0 once the steepest have moved.
  const std::size_t wanted = std::min(needed + std::max(needed, fewest_candidates), width / 12);
  std::priority_queue<std::pair<double, std::size_t>> nearest;
  for_each_outside([&](std::size_t j, double distance) {
    if (nearest.size() == wanted && !(distance < nearest.top().first)) return;
    if (nearest.size() == wanted) nearest.pop();
    nearest.emplace(distance, j);
  });
  for (; !nearest.empty(); nearest.pop()) is_working[nearest.top().second] = true;
  return true;
}

void fit_narrowed(const SolverTask& task, const Indices& features, double tol, Vector& x) {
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
  Lbfgs lbfgs(objective, entries_at(x, coordinates), narrow.l1_weights(), tol,
              std::bind_front(&Problem::gap_bound, &narrow));
  for (int step = 0; step < most_narrow_steps && lbfgs.status() == Lbfgs::Status::running; ++step) {
    lbfgs.step();
    lbfgs.accept_within(tol < 1e-7 ? tol : allowed_part(tol) / 2);
    task.session.set_stage("training", lbfgs.progress(), lbfgs.progress());
  }
  x = spread_to(lbfgs.x(), coordinates, x.size());
}

}  // namespace

std::optional<HeadStart> fit_working_sets(const SolverTask& task, double tol) {
  const Problem& problem = task.problem;
  const TrainingSet& set = problem.set();
  // These rounds are no steps, so they would escape a limit on those.
  if (!problem.linear() || problem.l1_weights().empty() || !set.shape().sparse ||
      set.cols() < fewest_features_to_narrow || task.options.steps || task.most_steps ||
      task.checkpointer.has_resumed())
    return std::nullopt;
  HeadStart start{problem.start()};
  start.gradient = zeros(start.x.size());
  const Objective whole = start.whole_objective(task);
  Vector gradient = zeros(start.x.size());
  std::vector<bool> is_working(set.cols());
  for (int round = 0; round < most_working_sets; ++round) {
    const double value = whole(start.x, gradient) + l1_penalty(problem.l1_weights(), start.x);
    if (round == 0 && std::isfinite(value)) start.first_value = value;
    if (!widen(problem, start.x, gradient, is_working)) return start;
    Indices features;
    for (std::size_t j = 0; j < is_working.size(); ++j) {
      if (is_working[j]) features.push_back(j);
    }
    if (3 * features.size() > set.cols()) return start;
    fit_narrowed(task, features, tol, start.x);
  }
  start.gradient = {};
  return start;
}

}  // namespace firstk
