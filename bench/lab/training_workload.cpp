#include <cmath>

#include "bench/lab/workload.h"
#include "bench/simulator/simulator.h"
#include "lib/model/loss.h"
#include "master/jobs/train/method.h"
#include "master/jobs/train/train.h"

namespace firstk::lab {
namespace {

// Between two points, the objective is taken to fall evenly.
std::optional<Seconds> time_to_reach(double target, std::span<const Run::Point> losses) {
  // Exact schemes reach the default target at a step, but for rounding.
  target += 1e-9 * std::abs(target);
  for (std::size_t index = 0; index < losses.size(); ++index) {
    const Run::Point& after = losses[index];
    if (after.objective > target) continue;
    if (index == 0) return after.time;
    const Run::Point& before = losses[index - 1];
    return std::lerp(before.time, after.time,
                     (before.objective - target) / (before.objective - after.objective));
  }
  return std::nullopt;
}

class TrainingWorkload final : public Workload {
 public:
  TrainingWorkload(LabelledData data, TrainOptions options, std::optional<double> target)
      : data_(std::move(data)), options_(std::move(options)) {
    // A fit on one simulated worker checks the data and the options, and shows the job's size.
    const Scheme& exact = find_scheme("bsp", Purpose::train);
    const int steps = *options_.steps;
    Session session(Settings({.workers = 1, .pace = 1000}), simulator());
    TrainOptions reference = only_for(exact, options_);
    const int third = (steps + 2) / 3;
    // A falling rate depends on the number of steps.
    const bool falls = options_.solver == "sgd" && options_.schedule != "constant";
    reference.steps = std::min(steps, falls ? steps : third);
    if (target) reference.steps = std::min(steps, 1);
    const Trained trained =
        train(session, data_, reference, {.with_curve = falls, .seeks_gap = false});
    const auto reached =
        std::ranges::find_if(trained.curve, [&](const LearningCurve::Point& point) {
          return std::cmp_greater_equal(point.step, third);
        });
    const JobSize job = *session.report().job;
    const Shape& shape = data_.features->shape();
    facts_ = {
        Purpose::train,
        fmt::format("{} loss on {} ({}{} x {}), {} step{} of {}", name_of(trained.model.loss),
                    data_.name, shape.sparse ? "sparse, " : "", shape.rows, shape.cols, steps,
                    steps == 1 ? "" : "s", options_.solver),
        job.round_flops, job.bytes,
        target.value_or(reached == trained.curve.end() ? trained.objective : reached->objective)};
  }

  [[nodiscard]] Facts facts() const override { return facts_; }

  void check_options(std::span<const Scheme* const> swept) const override {
    refuse_options_of_other_schemes(options_, swept);
  }

  Run run(Session& session, const Scheme& scheme, Report& report) const override {
    const Trained trained =
        train(session, data_, only_for(scheme, options_), {.with_curve = true, .seeks_gap = false});
    report = *trained.report_before_curve;
    Run run;
    for (const LearningCurve::Point& point : trained.curve) {
      run.losses.push_back({point.time, point.objective});
    }
    run.time_to_target = time_to_reach(*facts_.target, run.losses);
    run.recovered_fraction = trained.recovered_fraction.value_or(1);
    return run;
  }

 private:
  LabelledData data_;
  TrainOptions options_;
  Facts facts_;
};

}  // namespace

std::unique_ptr<Workload> training_workload(LabelledData data, TrainOptions options,
                                            std::optional<double> target) {
  return std::make_unique<TrainingWorkload>(std::move(data), std::move(options), target);
}

}  // namespace firstk::lab
