#include <algorithm>
#include <optional>

#include "lib/base/fail.h"
#include "lib/optimize/lbfgs.h"
#include "lib/optimize/newton.h"
#include "master/jobs/train/head_start.h"
#include "master/jobs/train/newton_cost.h"
#include "master/jobs/train/solver.h"
#include "master/jobs/train/verify_optimum.h"

// The solver `auto` starts with L-BFGS, whose rounds are cheap, and is done if that proves its
// convergence. Otherwise Newton's method takes over: once L-BFGS has cost as much as Newton's
// method is likely to, or as soon as it can get no further.

namespace firstk {
namespace {

constexpr int most_auto_steps = 20'000;
constexpr std::size_t most_rounds_for_newton_first = 40;

/// The steps of L-BFGS after which Newton's method takes over, if it can factor the Hessian.
std::size_t patience_for(const SolverTask& task) {
  const std::size_t rounds =
      rounds_worth_newton(task.problem, task.resident.chunks(), task.session.settings().workers);
  // The levels of a column nearly explain each other, which L-BFGS takes long to find out.
  if (!task.problem.has_categories() || rounds > most_rounds_for_newton_first) return rounds;
  // One move along the gradient saves a Hessian, unless one is enough anyway.
  return task.problem.set().loss_function().is_quadratic ? 1 : 2;
}

HeadStart head_start(const SolverTask& task, double tol, bool is_newton_first) {
  std::optional<HeadStart> start = fit_working_sets(task, tol);
  if (!start && !is_newton_first) start = fit_sample(task);
  return start ? std::move(*start) : HeadStart{task.problem.start()};
}

class AutoFit {
 public:
  /// `former` has the coordinates of a checkpoint of format 1, where the fit resumes one.
  AutoFit(const SolverTask& task, const Basis& former)
      : task_(task),
        former_(former),
        problem_(task.problem),
        workers_(task.session.settings().workers),
        last_step_(task.options.steps.value_or(task.most_steps.value_or(most_auto_steps))),
        tol_(task.options.tol.value_or(problem_.default_tol())),
        patience_(patience_for(task)),
        start_(head_start(task, tol_, is_newton_first())),
        lbfgs_(problem_.objective(std::bind_front(&AutoFit::gradient_round, this)),
               std::move(start_.x), problem_.l1_weights(), tol_,
               std::bind_front(&Problem::gap_bound, &problem_)),
        derivatives_(problem_.derivatives(std::bind_front(&AutoFit::curvature_round, this))) {
    lbfgs_.remember(std::move(start_.memory));
    if (problem_.has_categories() && is_newton_first()) {
      NewtonProblem& newton = newton_problem();
      newton.looks_ahead =
          newton.l1.empty() && !newton.quadratic && Newton::can_factor(newton, problem_.start());
      if (newton.looks_ahead) derivatives_.remember_hessians();
    }
    task.checkpointer.track([this](SavedState& state) { list_state(state); });
  }

  Solution run() {
    while (steps() < last_step_ && (task_.options.steps || !is_finished())) {
      if (!newton_) {
        lbfgs_step();
      } else if (is_finished()) {
        spare_step();
      } else {
        newton_step();
      }
    }
    task_.checkpointer.finish();
    return {parameters(), value(), shortfall(), premises()};
  }

 private:
  /// Ends a Newton step that has used the last of --steps.
  struct OutOfSteps {};

  /// Where a Newton move got its derivatives. Least squares keeps its first Hessian.
  struct Expansions {
    Premise hessian{.of_curvature = true};
    Premise gradient{.of_curvature = true};
  };

  [[nodiscard]] bool is_newton_first() const { return patience_ <= 2; }
  [[nodiscard]] std::size_t steps() const { return task_.checkpointer.steps(); }
  [[nodiscard]] double value() const { return newton_ ? newton_->value() : lbfgs_.value(); }
  [[nodiscard]] double first_value() const {
    return std::max({lbfgs_.first_value(), problem_.cold_value(), start_.first_value});
  }
  [[nodiscard]] Vector parameters() const {
    return newton_ ? newton_->x() : problem_.parameters_at(lbfgs_.x());
  }

  [[nodiscard]] bool is_running() const {
    return newton_ ? newton_->status() == Newton::Status::running
                   : lbfgs_.status() == Lbfgs::Status::running;
  }
  [[nodiscard]] bool is_separated() const {
    return separated_ || problem_.separates_classes(value(), first_value());
  }
  [[nodiscard]] bool is_finished() const {
    return !is_running() || (steps() > 0 && is_separated());
  }

  void tell(std::size_t step) const {
    const double done = newton_ ? newton_->progress() : lbfgs_.progress();
    task_.on_step(step, parameters(), value(),
                  task_.options.steps ? static_cast<double>(step) / *task_.options.steps : done);
  }

  void lbfgs_step() {
    task_.checkpointer.step([&] {
      lbfgs_.step();
      seek_early_proof();
      if (lbfgs_.status() != Lbfgs::Status::not_finite) consider_newton();
    });
    if (lbfgs_.status() == Lbfgs::Status::not_finite) {
      fail<Diverged>("the objective or its gradient is not finite at the start; check {}",
                     problem_.linear() ? "the data for huge values" : "the model and its start");
    }
    tell(steps());
  }

  /// Under a tolerance near the rounding errors, the further steps are there for the last digits.
  void seek_early_proof() {
    if (!problem_.linear() || !problem_.penalised()) return;
    const bool is_loose = tol_ >= 1e-7;
    // A start from another fit has been through that fit's steps.
    const bool is_warm = steps() == 0 && first_value() > lbfgs_.first_value();
    if (is_loose || is_warm) lbfgs_.accept_within(is_loose && is_warm ? allowed_part(tol_) : tol_);
  }

  void consider_newton() {
    // Even an exact fit needs Newton's method for the weights of least norm.
    if (!problem_.linear() || (problem_.penalised() && lbfgs_.is_proven()) || is_separated())
      return;
    // Only a penalty lets the gradient prove anything.
    if (problem_.penalised()) lbfgs_.insist();
    const bool is_stuck = !is_running() || (lbfgs_.is_in_doubt() && !problem_.penalised());
    const std::size_t patience =
        Newton::can_factor(newton_problem(), lbfgs_.x()) ? patience_ : rounds_worth_sketching;
    if (is_stuck || steps() + 1 >= patience) start_newton(parameters());
  }

  /// It has vectors as long as the model, which a fit that L-BFGS proves at once does not need.
  NewtonProblem& newton_problem() {
    if (!newton_problem_)
      newton_problem_.emplace(problem_.for_newton(derivatives_, most_factored_on(workers_)));
    return *newton_problem_;
  }

  void start_newton(Vector parameters) {
    newton_.emplace(newton_problem(), std::move(parameters), lbfgs_.value(),
                    Newton::Goal{tol_, first_value()});
  }

  void newton_step() {
    rounds_in_step_ = 0;
    task_.checkpointer.take_steps([&] {
      // A move counts only together with its conclusion, which takes further rounds.
      SavedState before;
      newton_->list_state(before);
      const auto undo = [&] {
        SavedState saved(before.parts());
        newton_->list_state(saved);
      };
      try {
        newton_->step();
        Expansions of_move = latest_;
        if (!is_running()) conclude();
        of_last_move_ = std::move(of_move);
      } catch (const OutOfSteps&) {
        undo();
      } catch (...) {
        undo();
        throw;
      }
      return rounds_in_step_;
    });
    tell(steps());
  }

  void conclude() {
    const bool separated = problem_.may_have_no_optimum() && newton_->has_lost_curvature();
    if (!separated && problem_.l1_weights().empty()) {
      newton_->move_to_least_norm(problem_.weight_indices());
    }
    separated_ = separated;
  }

  /// --steps asks for that many rounds, even of a fit that has converged.
  void spare_step() {
    Vector unused(newton_->x().size());
    task_.checkpointer.step([&] { task_.resident.mean_gradient(newton_->x(), 0, 1, unused); });
    tell(steps());
  }

  double gradient_round(Vector parameters, std::span<double> gradient) {
    const Vector known = std::exchange(start_.gradient, {});
    if (known.empty()) return task_.resident.mean_gradient(std::move(parameters), 0, 1, gradient);
    std::ranges::copy(known, gradient.begin());
    return start_.loss;
  }

  Vector curvature_round(const CurvatureRequest& request, const Block& operand) {
    if (steps() + rounds_in_step_ == last_step_) throw OutOfSteps();
    if (rounds_in_step_ > 0) tell(steps() + rounds_in_step_);
    Vector mean = task_.resident.mean_curvature(request, operand);
    if (request.kind != CurvatureRequest::Kind::section) {
      const std::span<const double> at = operand.values.as<double>();
      latest_.gradient = {{at.begin(), at.end()}, mean.back(), true};
      if (request.kind == CurvatureRequest::Kind::hessian) latest_.hessian = latest_.gradient;
    }
    ++rounds_in_step_;
    return mean;
  }

  void list_state(SavedState& state) {
    lbfgs_.list_state(state);
    if (state.lacks("by newton")) return go_on_from_format_1();
    bool by_newton = newton_.has_value();
    state.keep("by newton", by_newton);
    state.keep("separated", separated_);
    if (by_newton && !newton_) start_newton({});
    if (!by_newton) return;
    newton_->list_state(state);
    state.keep("hessian at", of_last_move_.hessian.parameters);
    state.keep("loss at hessian", of_last_move_.hessian.value);
    state.keep("gradient at", of_last_move_.gradient.parameters);
    state.keep("loss at gradient", of_last_move_.gradient.value);
  }

  [[nodiscard]] std::vector<Premise> premises() const {
    if (!newton_) return {{parameters(), value()}};
    const auto& [hessian, gradient] = of_last_move_;
    std::vector<Premise> all{gradient};
    if (hessian.parameters != gradient.parameters || hessian.value != gradient.value) {
      all.push_back(hessian);
    }
    std::erase_if(all, [](const Premise& premise) { return premise.parameters.empty(); });
    return all;
  }

  /// Format 1 has only the state of L-BFGS, and for narrow data in decorrelated coordinates.
  void go_on_from_format_1() {
    if (!problem_.linear()) return;
    if (former_.factor.empty()) return consider_newton();
    start_newton(former_.parameters_at(lbfgs_.x()));
    // With all of --steps taken, its own verdict has to stand.
    if (steps() >= last_step_ && lbfgs_.status() == Lbfgs::Status::converged) newton_->accept();
  }

  [[nodiscard]] std::string shortfall() const {
    if (is_separated()) {
      return problem_.why_no_optimum();
    }
    if (is_running()) {
      return phrase("it was still improving after {} steps; raise {} or @l2", last_step_,
                    task_.steps_option());
    }
    if (newton_ ? newton_->status() == Newton::Status::converged
                : lbfgs_.status() == Lbfgs::Status::converged) {
      return "";
    }
    if (!problem_.linear()) {
      return "no step along the gradient lowers the objective; check that the model's gradient "
             "matches its value, and that both are smooth";
    }
    return spell_options(
        "rounding errors stopped it; subtract any huge offset from the features, or raise @l2");
  }

  const SolverTask& task_;
  const Basis& former_;
  const Problem& problem_;
  std::size_t workers_;
  std::size_t last_step_;
  double tol_;
  std::size_t patience_;
  HeadStart start_;
  Lbfgs lbfgs_;
  Derivatives derivatives_;
  std::optional<NewtonProblem> newton_problem_;
  std::optional<Newton> newton_;
  Expansions latest_;
  Expansions of_last_move_;
  std::size_t rounds_in_step_ = 0;
  bool separated_ = false;
};

}  // namespace

Solve prepare_auto(const SolverTask& task) {
  Basis former;
  if (task.problem.linear() && task.checkpointer.resumes_without("by newton")) {
    former = Problem(task.problem.set(), nullptr, task.options, Decorrelation::sampled)
                 .formulation()
                 .basis;
  }
  return [&task, former] { return AutoFit(task, former).run(); };
}

}  // namespace firstk
