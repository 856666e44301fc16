#include <gtest/gtest.h>

#include "master/jobs/train/train.h"
#include "tests/support/each_scheme.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

/// Counts the master's reads, apart from the gathering of chunks to send.
class CountedSource final : public RowSource {
 public:
  explicit CountedSource(Source source) : RowSource(source->shape()), source_(std::move(source)) {}

  [[nodiscard]] Block read(RowRange rows) const override {
    ++reads;
    return source_->read(rows);
  }
  [[nodiscard]] Block gather(std::span<const std::size_t> rows, BufferPool& pool) const override {
    gathered += rows.size();
    return source_->gather(rows, pool);
  }
  [[nodiscard]] Source transposed() const override { return source_->transposed(); }

  mutable std::size_t reads = 0;
  mutable std::size_t gathered = 0;

 private:
  Source source_;
};

void expect_no_reads_after_placement(const TrainOptions& options) {
  Random random{1};
  const LabelledData plain = random_data({600, 4}, Loss::logistic, random, true);
  LabelledData data = plain;
  const auto counted = std::make_shared<CountedSource>(plain.features);
  data.features = counted;
  ClusterOptions cluster{.workers = 5, .tolerate = 1};
  cluster.on_progress = [&](const Progress& progress) {
    if (progress.stage == "distributing") counted->reads = 0;
  };
  TrainOptions watched = options;
  watched.on_step = [&](const TrainProgress& progress) {
    if (progress.step == 1) counted->gathered = 0;
  };
  Simulation simulation(cluster);
  const Trained trained = train(simulation.session, data, watched, {.with_curve = true});

  EXPECT_EQ(counted->reads, 0);
  // These two send their spare copies during the fit.
  if (options.scheme != "steered" && options.scheme != "flexrr") {
    EXPECT_EQ(counted->gathered, 0);
  }
  const double objective = ReferenceLoss(plain, Loss::logistic).objective(trained.model);
  EXPECT_NEAR(trained.objective, objective, 1e-9);
  EXPECT_NEAR(trained.curve.back().objective, objective, 1e-9);
  EXPECT_EQ(simulation.session.report().round_seconds.size(), trained.steps);
}

class Passes : public SchemeTest {};
FIRSTK_FOR_EACH_TRAINING_SCHEME(Passes);

TEST_P(Passes, AreExactAndLeaveTheInputAlone) {
  expect_no_reads_after_placement({.solver = "sgd", .scheme = GetParam(), .steps = 20});
}

TEST(PassesOfOtherSolvers, AreExactAndLeaveTheInputAlone) {
  expect_no_reads_after_placement({.solver = "admm"});
  expect_no_reads_after_placement({.solver = "auto", .scheme = "bsp"});
}

TEST_P(Passes, DoNotWaitForAWorkerThatFreezesAfterTheLastStep) {
  Random random{2};
  const LabelledData data = random_data({600, 4}, Loss::logistic, random);
  const ClusterOptions cluster{.workers = 5, .tolerate = 1};
  TrainOptions options{.solver = "sgd", .scheme = GetParam(), .steps = 20, .verify = false};
  Simulation calm(cluster);
  Time last_step = 0;
  options.on_step = [&](const TrainProgress&) { last_step = calm.session.now(); };
  const double objective = train(calm.session, data, options).objective;

  options.on_step = nullptr;
  Simulation frozen(cluster, {.faults = {{Fault::Kind::freeze, 3, last_step + 1e-6}}});
  EXPECT_NEAR(train(frozen.session, data, options).objective, objective, 1e-9);
  // It would count as lost only after 5 s.
  EXPECT_LT(frozen.session.now(), last_step + 2);
}

TEST(PassesOnSlowLinks, SendTheRowsOfASilentWorkerOnlyOnce) {
  Random random{3};
  const LabelledData data = random_data({6000, 20}, Loss::logistic, random);
  const ClusterOptions cluster{.workers = 5, .pace = 1};
  TrainOptions options{.solver = "sgd", .scheme = "bsp", .steps = 5, .verify = false};
  // One worker's rows take over a second to send again.
  Scenario scenario{.link = {.bytes_per_second = 1e5}, .master = MasterModel{}};
  Simulation calm(cluster, scenario);
  Time last_step = 0;
  options.on_step = [&](const TrainProgress&) { last_step = calm.session.now(); };
  const double objective = train(calm.session, data, options).objective;

  options.on_step = nullptr;
  scenario.faults = {{Fault::Kind::freeze, 3, last_step + 1e-6}};
  Simulation frozen(cluster, scenario);
  EXPECT_NEAR(train(frozen.session, data, options).objective, objective, 1e-9);
  EXPECT_LT(static_cast<double>(frozen.session.report().bytes_to_workers),
            1.45 * static_cast<double>(calm.session.report().bytes_to_workers));
}

}  // namespace

}  // namespace firstk::test
