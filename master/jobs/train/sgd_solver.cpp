#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/matrix/vector_kernels.h"
#include "master/drivers/parameter_server.h"
#include "master/jobs/train/sgd_plan.h"
#include "master/jobs/train/verify_optimum.h"

namespace firstk {
namespace {

constexpr double default_sgd_tol = 0.01;

/// One fit by SGD. Its steps can come in three ways: from rounds, from a parameter server's pushes,
/// or from a team of workers.
class Descent {
 public:
  Descent(const SolverTask& task, const SgdPlan& plan)
      : task_(task),
        problem_(task.problem),
        plan_(plan),
        sgd_(problem_.start(), problem_.l1_weights(), plan_.schedule),
        gradient_(problem_.start().size()) {
    task.session.lock()->recorder().job().round_flops = round_flops();
    task.checkpointer.track([this](SavedState& state) {
      sgd_.list_state(state);
      state.keep("estimate", estimate_);
    });
  }

  Solution run() {
    if (task_.resident.plan().synchronizer) {
      const GradientPlan& scheme = task_.resident.plan();
      ParameterServer server(task_.session,
                             {task_.resident.data(), gradient_spec(), plan_.schedule.steps,
                              round_flops(), scheme.synchronizer(), scheme.reassigns},
                             parameters());
      descend([&] { return Vector{step_by_pushes(server)}; });
    } else if (!task_.allreduce.empty()) {
      Team::Job job = team_job(task_, OptimizerSpec::Method::sgd);
      job.optimizer.gradient = gradient_spec();
      job.optimizer.schedule = plan_.schedule;
      TeamState state{sgd_.steps_done(), sgd_.x(), sgd_.velocity()};
      Team team(task_.session, std::move(job), state);
      descend([&] {
        Vector values = team.advance(steps_left());
        sgd_.go_on_from(state.steps, state.x, state.rest);
        return values;
      });
    } else {
      descend([&] { return Vector{step_by_round()}; });
    }
    task_.checkpointer.finish();
    return conclude();
  }

 private:
  /// `advance` takes one or more steps, and returns the objective at the start of each.
  void descend(const std::function<Vector()>& advance) {
    while (steps_left() > 0) {
      std::size_t step = sgd_.steps_done();
      Vector values;
      task_.checkpointer.take_steps([&] { return (values = advance()).size(); });
      for (const double value : values) after_step(++step, value);
    }
  }

  double step_by_round() {
    const double value = evaluate([&](Vector parameters, std::span<double> gradient) {
      return task_.resident.mean_gradient(std::move(parameters), sgd_.steps_done(),
                                          plan_.batch_fraction, gradient);
    });
    sgd_.step(gradient_);
    return value;
  }

  /// Each push moves the model at once, by its chunks' part of a step. A throw keeps the pushes so
  /// far. With no common rounds, that state is as good as any.
  double step_by_pushes(ParameterServer& server) {
    double value = 0;
    double shares = 0;
    for (bool ended = false; !ended; ended = server.publish(parameters())) {
      const ParameterServer::Pushed pushed = server.take();
      value += pushed.share * evaluate([&](const Vector& /*latest*/, std::span<double> gradient) {
                 const double factor =
                     1 / (plan_.batch_fraction * problem_.set().total_weight() * pushed.share);
                 const std::span<const double> sum = pushed.sum.values.as<double>();
                 for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] = factor * sum[i];
                 return factor * sum.back();
               });
      shares += pushed.share;
      sgd_.move(gradient_, pushed.share * pushed.weight);
    }
    sgd_.end_step();
    return value / shares;
  }

  [[nodiscard]] Solution conclude() const {
    const Verdict verdict =
        verify_optimum(task_, sgd_.x(), task_.options.tol.value_or(default_sgd_tol));
    if (verdict.diverged) diverged(plan_.schedule.steps);
    Solution solution = solution_at(problem_, sgd_.x(), verdict);
    if (!verdict.separated && verdict.reachable) {
      solution.shortfall = phrase(
          "an objective of {:.6g} or less can be reached; raise @epochs or {}, change "
          "@learning_rate, or use @solver='auto'",
          *verdict.reachable, task_.steps_option());
    }
    return solution;
  }

  [[nodiscard]] double round_flops() const {
    const TrainingSet& set = problem_.set();
    return gradient_flops(plan_.batch_fraction * static_cast<double>(set.entries()), set.outputs());
  }

  [[nodiscard]] std::size_t steps_left() const {
    return plan_.schedule.steps - std::min(plan_.schedule.steps, sgd_.steps_done());
  }

  [[nodiscard]] GradientSpec gradient_spec() const {
    return {problem_.name_for_workers(),
            GradientSpec::Form::combined,
            {task_.session.settings().seed, sgd_.steps_done(), plan_.batch_fraction}};
  }

  [[nodiscard]] Block parameters() const {
    const std::size_t outputs = problem_.set().outputs();
    return dense_block(outputs, sgd_.x().size() / outputs, problem_.parameters_at(sgd_.x()));
  }

  double evaluate(Problem::MeanLoss mean_loss) {
    return problem_.objective(std::move(mean_loss))(sgd_.x(), gradient_) +
           l1_penalty(problem_.l1_weights(), sgd_.x());
  }

  void after_step(std::size_t step, double value) {
    const auto done = static_cast<double>(step);
    if (!std::isfinite(value + norm(sgd_.x()))) diverged(step);
    // About the mean over the last epoch.
    estimate_ += std::max(plan_.batch_fraction, 1 / done) * (value - estimate_);
    task_.on_step(step, problem_.parameters_at(sgd_.x()), estimate_,
                  done / static_cast<double>(plan_.schedule.steps));
  }

  [[noreturn]] void diverged(std::size_t step) const {
    fail<Diverged>("the fit diverged by step {}; lower @learning_rate from {:.3g}, or raise @batch",
                   step, plan_.schedule.learning_rate);
  }

  const SolverTask& task_;
  const Problem& problem_;
  SgdPlan plan_;
  Sgd sgd_;
  std::vector<double> gradient_;
  double estimate_ = 0;
};

}  // namespace

Solve prepare_sgd(const SolverTask& task) {
  return [&task, plan = plan_sgd(task)] { return Descent(task, plan).run(); };
}

}  // namespace firstk
