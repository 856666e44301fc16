#include <gtest/gtest.h>

#include <cmath>

#include "codes/collective/allreduce.h"
#include "master/jobs/train/train.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

class Teams : public testing::Test {
 protected:
  Trained fit(const TrainOptions& options, const ClusterOptions& cluster = {.workers = 5},
              Scenario scenario = {}) {
    Simulation simulation(cluster, std::move(scenario));
    Trained trained = train(simulation.session, data, options);
    report = simulation.session.report();
    warnings = simulation.warnings;
    return trained;
  }

  Random random{7};
  LabelledData data = random_data({200, 8}, Loss::logistic, random, true);
  Report report;
  std::string warnings;
};

TEST_F(Teams, AdmmReachesTheOptimumOfEveryLossAndPenalty) {
  std::size_t turn = 0;
  for (const Loss loss : {Loss::squared, Loss::logistic, Loss::softmax, Loss::squared_hinge}) {
    for (TrainOptions options : {TrainOptions{}, TrainOptions{.l2 = 0, .l1 = 0.1},
                                 TrainOptions{.l2 = 0.01, .l1 = 0.1, .intercept = false}}) {
      SCOPED_TRACE(++turn);
      data = random_data({200, 12, Element::float64, turn % 2 == 0}, loss, random, turn % 4 == 0);
      options.loss = loss;
      const Trained best = fit(options);
      options.solver = "admm";
      options.allreduce = allreduce_methods()[turn % 3].name;
      const Trained trained = fit(options, {.workers = turn});
      EXPECT_TRUE(trained.converged);
      EXPECT_NEAR(ReferenceLoss(data, loss).objective(trained.model) / best.objective, 1, 1e-5);
      EXPECT_TRUE(
          ((trained.model.weights.array() == 0) == (best.model.weights.array() == 0)).all());
    }
  }
}

TEST_F(Teams, SgdTakesTheSameStepsWithoutTheMaster) {
  data = random_data({200, 300}, Loss::logistic, random);
  TrainOptions options{.l1 = 1e-3, .solver = "sgd", .scheme = "bsp", .steps = 300};
  const Trained through_master = fit(options, {.workers = 5, .pace = 1});
  const std::uint64_t to_master = report.bytes_from_workers;
  for (const AllReduceMethod& method : allreduce_methods()) {
    options.allreduce = method.name;
    EXPECT_TRUE(fit(options, {.workers = 5, .pace = 1})
                    .model.weights.isApprox(through_master.model.weights, 1e-10));
    EXPECT_EQ(report.round_seconds.size(), 300);
    EXPECT_LT(report.bytes_from_workers, to_master / 20);
    EXPECT_GE(report.bytes_between_workers, 300 * 2 * 4 * 300 * sizeof(double));
  }
}

TEST_F(Teams, ReformAfterAnyFaultsThatLeaveOneWorker) {
  const double optimum = fit({}).objective;
  for (std::uint64_t seed = 0; seed < trials(200) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t workers = 2 + random.below(8);
    Scenario scenario;
    for (std::size_t count = 1 + random.below(8); count > 0; --count) {
      const auto kind = static_cast<Fault::Kind>(random.below(8));
      const Time time = 0.002 + (0.1 * std::pow(random.uniform(), 2));
      const Seconds length =
          kind == Fault::Kind::cut_peers ? 0.01 : 12 * std::pow(random.uniform(), 4);
      scenario.faults.push_back({kind, 1 + random.below(workers - 1), time, time + length});
    }
    const ClusterOptions cluster{.workers = workers, .tolerate = workers - 1, .seed = seed};
    const std::string allreduce(allreduce_methods()[seed % 3].name);
    if (seed % 2 == 0) {
      const Trained trained = fit({.solver = "admm", .allreduce = allreduce}, cluster, scenario);
      EXPECT_NEAR(trained.objective / optimum, 1, 1e-5);
    } else {
      const TrainOptions options{
          .solver = "sgd", .scheme = "bsp", .allreduce = allreduce, .steps = 80};
      EXPECT_NEAR(fit(options, cluster, scenario).objective, fit(options, cluster).objective,
                  1e-12);
    }
  }
}

TEST_F(Teams, GoOnThroughTheMasterWhereALinkFallsSilent) {
  for (const AllReduceMethod& method : allreduce_methods()) {
    const TrainOptions options{
        .solver = "sgd", .scheme = "bsp", .allreduce = std::string(method.name), .steps = 80};
    const Trained unbroken = fit(options);
    const Trained trained =
        fit(options, {.workers = 5},
            {.faults = {{.kind = Fault::Kind::cut_link, .worker = 0, .time = 0.03, .peer = 1}}});
    EXPECT_EQ(trained.model.weights, unbroken.model.weights);
    EXPECT_TRUE(contains(warnings, {"sums of two workers", "worker 0", "worker 1", "no answer"}));
    ASSERT_EQ(report.events.size(), 1);
    EXPECT_EQ(report.events[0].kind, "relayed");
    EXPECT_LT(report.seconds.total, 10);
  }
}

TEST_F(Teams, GoOnWhereNoWorkerReachesAnother) {
  const double optimum = fit({}).objective;
  Scenario scenario;
  for (WorkerId worker = 0; worker < 8; ++worker) {
    for (WorkerId peer = 0; peer < worker; ++peer) {
      scenario.faults.push_back({.kind = Fault::Kind::cut_link, .worker = worker, .peer = peer});
    }
  }
  EXPECT_NEAR(fit({.solver = "admm"}, {.workers = 8}, scenario).objective / optimum, 1, 1e-5);
  EXPECT_TRUE(contains(warnings, {"sums of all workers", "has no link to", "--scheme steered"}));
  EXPECT_LT(report.seconds.total, 30);
}

TEST_F(Teams, ALostWorkerIsNotTakenForALostLink) {
  for (const Fault::Kind kind : {Fault::Kind::kill, Fault::Kind::freeze}) {
    fit({.solver = "admm"}, {.workers = 5}, {.faults = {{kind, 2, 0.03}}});
    EXPECT_TRUE(contains(warnings, {"lost worker 2"}));
    EXPECT_FALSE(contains(warnings, {"no link"}));
  }
}

TEST_F(Teams, ResumeFromACheckpoint) {
  struct Stop {};
  for (TrainOptions options :
       {TrainOptions{.solver = "admm"}, TrainOptions{.scheme = "flexrr", .steps = 300},
        TrainOptions{.solver = "sgd", .scheme = "bsp", .allreduce = "ring", .steps = 300}}) {
    const Trained unbroken = fit(options);
    const TempFolder folder;
    options.checkpoint = {folder.path("saved"), 0, true};
    options.on_step = [](const TrainProgress& progress) {
      if (progress.step == 4) throw Stop();
    };
    EXPECT_THROW(fit(options), Stop);
    options.on_step = nullptr;
    const Trained resumed = fit(options);
    EXPECT_NEAR(resumed.objective, unbroken.objective, 1e-4);
    EXPECT_EQ(report.round_seconds.size(), resumed.steps - 4);
  }
}

TEST_F(Teams, AdmmSaysWhenItStopsShort) {
  const Trained trained = fit({.solver = "admm", .steps = 2});
  EXPECT_EQ(trained.steps, 2);
  EXPECT_FALSE(trained.converged);
}

TEST_F(Teams, OptionsThatWouldBeIgnoredAreRefused) {
  const auto refuses = [&](const TrainOptions& options, std::string_view cause) {
    EXPECT_TRUE(fails_with<InputError>([&] { fit(options); }, {cause}));
  };
  refuses({.solver = "admm", .scheme = "gc"}, "waits for every worker");
  refuses({.solver = "admm", .momentum = 0.5}, "--momentum has no effect");
  refuses({.solver = "admm", .allreduce = "tree"}, "ring, 2d-hra, 2d-tha");
  refuses({.solver = "admm", .allreduce = "ring", .group_size = 2}, "--group-size has no effect");
  refuses({.solver = "sgd", .allreduce = "ring"}, "bsp");
  refuses({.scheme = "bsp", .allreduce = "ring"}, "--solver sgd or admm");
  refuses({.scheme = "elastic-bsp", .slack = 1}, "ssp, flexrr");
  refuses({.scheme = "ssp", .slack = -1}, "0 or more");
  refuses({.scheme = "elastic-bsp", .lookahead = 0}, "from 1 to 10000");
}

}  // namespace
}  // namespace firstk::test
