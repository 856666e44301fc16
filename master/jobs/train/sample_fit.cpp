#include <cmath>

#include "lib/matrix/vector_kernels.h"
#include "master/jobs/train/head_start.h"

namespace firstk {
namespace {

constexpr double sample_fraction = 1.0 / 16;
constexpr double fewest_sampled_rows_per_parameter = 50;
// With less to do in a round, a worker saves less than the further round trips cost.
constexpr std::size_t least_work_of_a_worker = 4'000'000;
constexpr int most_sample_steps = 48;

}  // namespace

std::optional<HeadStart> fit_sample(const SolverTask& task) {
  const Problem& problem = task.problem;
  const TrainingSet& set = problem.set();
  const double rows_per_parameter = sample_fraction *
                                    static_cast<double>(problem.moments().rows_with_weight) /
                                    static_cast<double>(problem.start().size());
  const std::size_t work = set.entries() * set.outputs() / task.session.settings().workers;
  if (!problem.linear() || rows_per_parameter < fewest_sampled_rows_per_parameter ||
      work < least_work_of_a_worker || problem.cold_value() != 0 || task.options.steps ||
      task.most_steps.value_or(most_sample_steps) < most_sample_steps ||
      task.checkpointer.has_resumed())
    return std::nullopt;

  // The sample's optimum misses the true one by about this part of the objective.
  const double noise = 0.5 / rows_per_parameter;
  Lbfgs rough(problem.objective([&](Vector parameters, std::span<double> gradient) {
    return task.resident.mean_gradient(std::move(parameters), 0, sample_fraction, gradient);
  }),
              problem.start(), problem.l1_weights(), 0);
  for (int step = 0; step < most_sample_steps && rough.status() == Lbfgs::Status::running; ++step) {
    rough.step();
    if (step > 0 && rough.promised_gain() <= noise * rough.value()) break;
    // The steps take the scale of their rounding errors from their first objective.
    if (rough.value() < 1e-3 * rough.first_value()) break;
  }

  HeadStart start{.x = rough.x(), .memory = rough.memory()};
  Vector gradient = zeros(start.x.size());
  const Objective whole = start.whole_objective(task);
  // A row outside the sample may be unlike all in it, and have a huge loss there.
  const double value = whole(start.x, gradient) + l1_penalty(problem.l1_weights(), start.x);
  if (value < rough.first_value() && std::isfinite(norm(gradient))) return start;
  return std::nullopt;
}

}  // namespace firstk
