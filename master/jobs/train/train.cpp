#include "master/jobs/train/train.h"

#include "lib/base/fail.h"
#include "lib/base/fingerprint.h"
#include "lib/base/input_watch.h"
#include "lib/model/predict.h"
#include "master/api/dataset_content.h"
#include "master/jobs/train/audit.h"
#include "master/jobs/train/evaluator.h"
#include "master/jobs/train/local_set.h"
#include "master/jobs/train/method.h"
#include "master/jobs/train/newton_cost.h"
#include "master/jobs/train/spread_set.h"
#include "master/jobs/train/standard_errors.h"
#include "master/option_table.h"
#include "master/schemes/own_code.h"

namespace firstk {
namespace {

/// Tells the caller of each step, now and then with the held-out metrics.
class Monitor {
 public:
  Monitor(Session& session, const Problem& problem, const TrainOptions& options)
      : session_(session), problem_(problem), options_(options) {}

  [[nodiscard]] std::optional<Metrics> validate(std::span<const double> parameters) const {
    if (options_.validate == nullptr) return std::nullopt;
    std::optional<Metrics> metrics = with_unchanged_inputs([&] {
      return predict_in_pieces(problem_.model_at(parameters), content_of(*options_.validate),
                               [](const Prediction&) {});
    });
    if (!metrics) {
      fail<InputError>("{} has no labels to validate on; give a file that has them",
                       content_of(*options_.validate).name);
    }
    return metrics;
  }

  void on_step(std::size_t step, std::span<const double> parameters, double objective,
               double done) {
    session_.set_stage("training", done, done);
    TrainProgress progress{static_cast<int>(step), objective};
    if (!options_.on_step) return;
    const Time start = session_.now();
    if (start >= next_validation_) {
      progress.validation = validate(parameters);
      // The workers wait meanwhile, so it gets at most a tenth of the time.
      next_validation_ = start + std::max(0.1, 10 * (session_.now() - start));
    }
    options_.on_step(progress);
  }

 private:
  Session& session_;
  const Problem& problem_;
  const TrainOptions& options_;
  Time next_validation_ = -never;
};

JobFacts describe_fit(const Problem& problem, TrainOptions options, const Method& method,
                      const Settings& settings, const PathRequest* path) {
  JobFacts facts = problem.set().describe();
  facts.insert({{"the command", "train"},
                {flag_of("loss"), problem.name()},
                {flag_of("solver"), std::string(method.solver.name)}});
  if (!options.intercept) facts[flag_of("no_intercept")] = "given";
  if (options.schedule == "constant") facts[flag_of("schedule")] = options.schedule;
  for (const OptionRow& option : option_table(options)) {
    if (option.traits.defines_job && option.number())
      facts[flag_of(option.id)] = fmt::format("{}", *option.number());
  }
  if (options.standard_errors && !options.l2) facts[flag_of("l2")] = "0";
  if (path != nullptr) {
    const std::uint64_t of_splits = fingerprint(path->splits.roles, path->splits.count);
    facts[flag_of("cv")] =
        fmt::format("{:016x}", fingerprint(std::as_bytes(std::span(path->penalties)), of_splits));
  }
  facts[flag_of("workers")] = std::to_string(settings.workers);
  facts[flag_of("seed")] = std::to_string(settings.seed);
  return facts;
}

/// Nobody knows since when a worker was wrong, so the fit starts again from its first step.
Solution solve_until_right(const Solve& solve, const SolverTask& task, const AuditSample& sample) {
  if (!task.options.verify) return solve();
  for (bool has_diverged = false;;) {
    const Time start = task.session.now();
    try {
      Solution solution = solve();
      if (audit(task, sample, &solution, task.session.now() - start) != AuditResult::failed) {
        return solution;
      }
    } catch (const Diverged&) {
      // A worker that is gone cannot be checked, so the fit gets one more try without it.
      const AuditResult result = audit(task, sample, nullptr, task.session.now() - start);
      if (result == AuditResult::passed) throw;
      if (result == AuditResult::incomplete && std::exchange(has_diverged, true)) throw;
      if (result == AuditResult::incomplete) {
        task.session.log(
            LogLevel::warning,
            "starting the fit again, as it diverged with workers that cannot be checked");
      }
    }
    task.checkpointer.start_over();
    task.resident.forget_rounds();
  }
}

void warm_up(Problem& problem, ResidentSet& resident, const Vector& parameters) {
  const Evaluator evaluator(problem, resident);
  const double cold = evaluator.value_at_start();
  // The coordinates drop any weight that the problem holds at 0.
  const Vector reached = problem.parameters_at(problem.basis().coordinates_of(parameters));
  if (evaluator.value_at(reached) <= cold) problem.start_from(reached, cold);
}

/// Without a cross-validation, it has no splits.
PathRequest path_request(const TrainOptions& options, const FitExtras& extras, std::uint64_t seed) {
  if (extras.path != nullptr) return *extras.path;
  return {.splits = {static_cast<std::uint64_t>(options.cv.value_or(0)), seed}};
}

/// Whether the fit is to end with standard errors. Throws InputError where it was asked for them in
/// vain.
bool wants_errors(const Problem& problem, const TrainOptions& options, const FitExtras& extras,
                  std::size_t workers) {
  const std::size_t most = most_factored_on(workers);
  const std::string obstacle = obstacle_to_errors(
      problem, options.standard_errors ? most : std::min(most, extras.errors_up_to));
  if (options.standard_errors && !obstacle.empty())
    fail<InputError>("@standard_errors do not apply, as {}", obstacle);
  return obstacle.empty();
}

/// The labels cannot tell which loss with a log link is meant.
void require_loss_for_exposure(const DataLayout& layout, const TrainOptions& options) {
  if (options.loss || std::ranges::count(layout.column_roles, "exposure") == 0) return;
  fail<InputError>(
      "@exposure needs a @loss; give poisson for counts, or gamma or tweedie for amounts");
}

/// Makes the set, for the loss if that has been given.
using SetMaker = std::function<std::unique_ptr<TrainingSet>(std::optional<Loss>)>;

Trained fit_set(Session& session, const SetMaker& make_set, const TrainOptions& options,
                const FitExtras& extras) {
  const CustomModel* custom = extras.custom;
  Time start = session.now();
  std::optional<LearningCurve> curve;
  if (extras.with_curve) curve.emplace(start);
  const Method method = choose_method(options, session.settings(), custom != nullptr);
  const std::unique_ptr<const TrainingSet> made = session.record_coding_time(
      Payload::data, [&] { return make_set(custom != nullptr ? Loss::custom : options.loss); });
  const TrainingSet& set = *made;
  Problem problem = session.record_coding_time(
      Payload::data, [&] { return Problem(set, custom, options, method.solver.decorrelation); });
  const bool adds_errors = method.solver.sums_hessians &&
                           wants_errors(problem, options, extras, session.settings().workers);
  const PathRequest path = path_request(options, extras, session.settings().seed);
  const Vector warm = extras.start != nullptr ? problem.parameters_of(*extras.start) : Vector();
  Monitor monitor(session, problem, options);
  // Held-out data that does not fit is refused now, rather than after the fit.
  const std::vector<double> first = problem.parameters_at(problem.start());
  std::ignore = monitor.validate(first);

  Checkpointer checkpointer(session, options.checkpoint, [&] {
    return describe_fit(problem, options, method, session.settings(), extras.path);
  });
  const std::optional<DataId> key = checkpointer.data_key(
      fmt::format("{} {} {}", method.scheme.name, options.placement, fingerprint_of(options.code)));
  const Chunks::Request chunks{
      .parameters = problem.start().size(),
      .for_hessians = (problem.linear() && method.solver.sums_hessians) || path.splits.count > 0,
      .mixes = !method.scheme.training.exact || method.solver.solves_locally,
      .splits = path.splits,
      .takes_batches = method.solver.stochastic};
  ResidentSet resident(session, set,
                       {method.scheme, method.request, problem.name_for_workers(), chunks, key});
  const std::string_view allreduce = method.solver.allreduce_under(options);
  session.lock()->recorder().job().solver = method.solver.name;
  session.lock()->recorder().job().allreduce = allreduce;
  const auto on_step = [&](std::size_t step, std::span<const double> parameters, double objective,
                           double done) {
    if (curve) curve->note(step, session.now(), parameters);
    set.require_unchanged();
    monitor.on_step(step, parameters, objective, done);
  };
  const SolverTask task{session,   problem,           resident,         options, checkpointer,
                        allreduce, extras.most_steps, extras.seeks_gap, on_step};
  Trained trained;
  const Solve after_path = [&] {
    trained.path = cross_validate(task, path, method.scheme.training.exact);
    problem.penalise(trained.path.tried[trained.path.chosen].penalty, method.solver.decorrelation);
    warm_up(problem, resident, trained.path.parameters);
    return method.solver.prepare(task)();
  };
  const Solve solve = path.splits.count > 0 ? after_path : method.solver.prepare(task);
  const AuditSample sample(task);
  resident.place();
  session.record_phase(Recorder::Phase::distribute, std::exchange(start, session.now()));

  session.set_stage("training", 0, 0);
  if (curve) curve->note(0, session.now(), first);
  if (!warm.empty()) warm_up(problem, resident, warm);
  // The check of the workers comes last, so that it covers the standard errors too.
  const Solve solve_and_describe = [&] {
    Solution solution = solve();
    trained.model = problem.model_at(solution.parameters);
    if (adds_errors && solution.shortfall.empty())
      add_standard_errors({problem, resident}, solution.parameters, trained.model);
    return solution;
  };
  const Solution solution = solve_until_right(solve_and_describe, task, sample);
  set.require_unchanged();
  session.record_phase(Recorder::Phase::rounds, start);
  if (extras.warns && !solution.shortfall.empty()) {
    session.log(LogLevel::warning, "the fit has not converged: " + solution.shortfall);
    if (adds_errors)
      session.log(LogLevel::warning,
                  "standard errors hold only at an optimum, so the model has none");
  }

  trained.model.path = trained.path.points();
  trained.model.layout = set.layout();
  trained.steps = checkpointer.steps();
  trained.objective = solution.objective;
  trained.converged = solution.shortfall.empty();
  trained.shortfall = solution.shortfall;
  if (!method.scheme.training.exact) trained.recovered_fraction = resident.recovered_fraction();
  trained.validation = monitor.validate(solution.parameters);
  if (curve) {
    trained.report_before_curve = session.report();
    trained.curve = curve->evaluate({problem, resident});
  }
  return trained;
}

}  // namespace

Trained train(Session& session, const LabelledData& data, const TrainOptions& options,
              const FitExtras& extras) {
  const auto make_set = [&](std::optional<Loss> loss) {
    require_loss_for_exposure(data.layout, options);
    EncodedLabels labels = encode_labels(data, loss);
    labels.tweedie_power = options.tweedie_power;
    return std::make_unique<LocalSet>(data, std::move(labels));
  };
  return fit_set(session, make_set, options, extras);
}

Trained train(Session& session, SpreadInput& input, const TrainOptions& options,
              const FitExtras& extras) {
  const auto make_set = [&](std::optional<Loss> loss) {
    require_loss_for_exposure(input.layout(), options);
    const SpreadInput::LabelSummary summary = input.summarize_labels(loss);
    EncodedLabels labels = encode_labels(summary.distinct, loss, input.shape().rows);
    labels.tweedie_power = options.tweedie_power;
    return std::make_unique<SpreadSet>(input, summary, labels);
  };
  return fit_set(session, make_set, options, extras);
}

}  // namespace firstk
