#include <cmath>

#include "bench/lab/model_file.h"
#include "bench/lab/target.h"
#include "bench/lab/workload.h"
#include "bench/simulator/simulator.h"
#include "lib/base/fail.h"
#include "lib/model/loss.h"
#include "master/jobs/train/method.h"
#include "master/jobs/train/train.h"

namespace firstk::lab {
namespace {

class TrainingWorkload final : public Workload {
 public:
  TrainingWorkload(LabelledData data, TrainOptions options, std::optional<double> target,
                   std::optional<ModelFile> file = {})
      : data_(std::move(data)), options_(std::move(options)), file_(std::move(file)) {
    // One step checks the data and the options, and shows the job's size and the usual rate.
    Session session(Settings({.workers = 1, .pace = 1000}), simulator({.models = models()}));
    const Trained trained = fit(session, exact_options(1));
    const JobSize job = *trained.report_before_curve->job;
    const Shape& shape = data_.features->shape();
    const int steps = *options_.steps;
    facts_ = {
        Purpose::train,
        fmt::format("{} on {} ({}{} x {}), {} step{} of {}",
                    file_ ? file_->path() : fmt::format("{} loss", name_of(trained.model.loss)),
                    data_.name, shape.sparse ? "sparse, " : "", shape.rows, shape.cols, steps,
                    steps == 1 ? "" : "s", options_.solver),
        job.round_flops, job.bytes, target};
    facts_.exact_learning_rate = options_.learning_rate;
    if (job.learning_rate && !options_.learning_rate) {
      for (const double factor : {0.25, 0.5, 1.0, 2.0, 4.0})
        facts_.learning_rates.push_back(to_two_digits(factor * *job.learning_rate));
    }
    if (!target || !facts_.learning_rates.empty()) try_exact_gradients(session);
    refuse_target_at_start(trained.curve.front().objective, target.has_value());
    facts_.solver_flags = solver_flags();
    facts_.models = models();
  }

  void time_a_round(std::size_t workers) {
    Session session(Settings({.workers = static_cast<int>(workers), .pace = 1000}),
                    simulator({.models = models()}));
    TrainOptions options = exact_options(3);
    options.learning_rate = facts_.exact_learning_rate;
    Time last = steady_time();
    options.on_step = [&](const TrainProgress& progress) {
      const Seconds step = steady_time() - std::exchange(last, steady_time());
      if (progress.step == 2) facts_.real_seconds = step;
    };
    std::ignore = fit(session, options);
  }

  [[nodiscard]] Facts facts() const override { return facts_; }

  void check_options(std::span<const Scheme* const> swept) const override {
    refuse_options_of_other_schemes(options_, swept);
  }

  void complete(Case& point, const Settings& settings) const override {
    const TrainOptions options = options_for(point);
    const Method method = choose_method(options, settings, file_.has_value());
    if (!options.code.empty())
      point.tolerate = method.scheme.training.plan(method.request).survival->losses;
    if (method.scheme.training.takes("wait_for") && (options.wait_for || !options.deadline))
      point.wait_for = options.wait_for.value_or(settings.workers - settings.tolerate);
  }

  Run run(Session& session, const Case& point, Report& report) const override {
    FunctionCatalog catalog(session);
    if (file_) file_->load_on(session, catalog);
    const Trained trained = fit(session, options_for(point));
    report = *trained.report_before_curve;
    Run run;
    for (const LearningCurve::Point& each : trained.curve)
      run.losses.push_back({each.time, each.objective});
    run.time_to_target = time_to_stay_below(*facts_.target, run.losses);
    run.recovered_fraction = trained.recovered_fraction.value_or(1);
    return run;
  }

 private:
  [[nodiscard]] std::vector<CustomModel> models() const {
    return file_ ? std::vector{file_->model()} : std::vector<CustomModel>();
  }

  [[nodiscard]] Trained fit(Session& session, const TrainOptions& options) const {
    return train(
        session, data_, options,
        {.custom = file_ ? &file_->model() : nullptr, .with_curve = true, .seeks_gap = false});
  }

  // Every case would reach it before its first step.
  void refuse_target_at_start(double start, bool is_given) const {
    if (*facts_.target < start) return;
    if (is_given) {
      fail<InputError>("@target is {}, and a fit starts at {:.4g} already; give a lower one",
                       *facts_.target, start);
    }
    fail<InputError>(
        "even exact steps do not keep the objective below its start of {:.4g}; give {}, or a "
        "@target",
        start, spell_options(options_.solver == "sgd" ? "a lower @learning_rate" : "more @steps"));
  }

  [[nodiscard]] std::string solver_flags() const {
    std::string flags = fmt::format("{} {}", flag_of("solver"), options_.solver);
    const auto add = [&](std::string_view id, const auto& value) {
      flags += fmt::format(" {} {}", flag_of(id), value);
    };
    if (const std::optional<int> batch = options_.batch)
      add("batch", batch == TrainOptions::all_rows ? "all" : std::to_string(*batch));
    if (options_.momentum) add("momentum", *options_.momentum);
    if (!options_.schedule.empty()) add("schedule", options_.schedule);
    return flags;
  }

  [[nodiscard]] TrainOptions exact_options(int steps) const {
    TrainOptions options = only_for(find_scheme("bsp", Purpose::train), options_);
    options.steps = steps;
    return options;
  }

  [[nodiscard]] TrainOptions options_for(const Case& point) const {
    TrainOptions options = only_for(scheme_of(point, Purpose::train), options_);
    if (point.scheme != own_code_scheme) options.code.clear();
    if (point.scheme == own_code_scheme || !point.placement.empty())
      options.placement = point.placement;
    if (point.wait_for) options.wait_for = static_cast<int>(*point.wait_for);
    if (point.learning_rate) options.learning_rate = point.learning_rate;
    return options;
  }

  /// Sets the target, and the best rate for it. The curves have steps in place of times.
  void try_exact_gradients(Session& session) {
    std::vector<std::optional<double>> rates(facts_.learning_rates.begin(),
                                             facts_.learning_rates.end());
    if (rates.empty()) rates = {options_.learning_rate};
    std::vector<Run> runs;
    for (const std::optional<double>& rate : rates) {
      TrainOptions options = exact_options(*options_.steps);
      options.learning_rate = rate;
      try {
        const Trained trained = fit(session, options);
        runs.emplace_back();
        for (const LearningCurve::Point& each : trained.curve)
          runs.back().losses.push_back({static_cast<double>(each.step), each.objective});
      } catch (const Diverged&) {
        if (runs.empty()) throw;
        break;  // The rates that are left are larger still.
      }
    }
    if (!facts_.target) facts_.target = usual_target(runs);
    for (Run& run : runs) run.time_to_target = time_to_stay_below(*facts_.target, run.losses);
    facts_.exact_learning_rate = rates[std::ranges::min_element(runs, {}, merit_of) - runs.begin()];
  }

  LabelledData data_;
  TrainOptions options_;
  std::optional<ModelFile> file_;
  Facts facts_;
};

}  // namespace

std::unique_ptr<Workload> training_workload(LabelledData data, TrainOptions options,
                                            std::optional<double> target) {
  return std::make_unique<TrainingWorkload>(std::move(data), std::move(options), target);
}

std::unique_ptr<Workload> training_workload(LabelledData data, TrainOptions options,
                                            std::optional<double> target, const std::string& model,
                                            std::size_t workers) {
  ModelFile file(model, data);
  auto workload = std::make_unique<TrainingWorkload>(std::move(data), std::move(options), target,
                                                     std::move(file));
  workload->time_a_round(workers);
  return workload;
}

}  // namespace firstk::lab
