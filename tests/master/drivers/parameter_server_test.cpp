#include "master/drivers/parameter_server.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "master/jobs/train/local_set.h"
#include "master/jobs/train/method.h"
#include "master/jobs/train/resident_set.h"
#include "master/jobs/train/train.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

/// A row's feature is its number. Its gradient is a 1 in that place, so a sum counts the rows, and
/// its value is the one parameter that the test uses.
const CustomModel census{
    .name = "census",
    .value_and_gradient = [](const Rows& rows, std::span<const double> parameters,
                             std::span<double> gradient) {
      for (const double row : rows.values) gradient[static_cast<std::size_t>(row)] += 1;
      return parameters[0] * static_cast<double>(rows.count);
    }};

Scenario draw_scenario(std::size_t workers, Random& random) {
  Scenario scenario;
  scenario.models = {census};
  // From far quicker than a row to slower than an iteration, so that any two messages can cross.
  scenario.peer_link = {1e-5, std::pow(10, -4 + (3.5 * random.uniform()))};
  for (std::size_t count = random.below(2) * random.below(6); count > 0; --count) {
    const Time time = 0.4 * random.uniform();
    scenario.faults.push_back({static_cast<Fault::Kind>(random.below(8)),
                               1 + random.below(workers - 1), time,
                               time + (12 * std::pow(random.uniform(), 6))});
  }
  return scenario;
}

/// Returns the bytes that helpers sent.
double expect_exact_counts(const std::string& scheme, std::uint64_t seed) {
  constexpr std::size_t rows = 240;
  constexpr std::uint64_t iterations = 12;
  Random random{seed};
  const std::size_t workers = 2 + random.below(7);
  const std::size_t slack = random.below(4);
  LabelledData data = random_data({rows, 1}, Loss::squared, random);
  data.features = source_of(make_block({rows, 1}, [](auto row, auto) { return 1.0 * row; }));
  const LocalSet set(data, encode_labels(data, Loss::squared));
  Simulation simulation({.workers = workers,
                         .seed = seed,
                         .pace = 1e-5,
                         .straggle = {"transient:p=0.3", "slow-worker:p=0.1"}},
                        draw_scenario(workers, random));
  const Method method =
      choose_method({.scheme = scheme, .slack = slack}, simulation.session.settings());
  ResidentSet resident(simulation.session, set,
                       {method.scheme, method.request, "custom census", {.parameters = 1}});
  resident.place();

  const auto parameters = [&](double slowest) {
    return dense_block(1, rows, std::vector(rows, slowest));
  };
  ParameterServer server(simulation.session,
                         {resident.data(),
                          {"custom census"},
                          iterations,
                          0,
                          resident.plan().synchronizer(),
                          resident.plan().reassigns},
                         parameters(0));
  std::vector<double> counts(rows);
  for (std::uint64_t rounds = 0; rounds < iterations && !testing::Test::HasFailure();) {
    const ParameterServer::Pushed pushed = server.take();
    const std::span<const double> sum = pushed.sum.values.as<double>();
    const auto iteration = static_cast<double>(pushed.iteration);
    std::vector<double> expected(rows);
    double pushed_rows = 0;
    for (const std::size_t chunk : pushed.chunks) {
      for (const std::size_t row :
           dynamic_cast<const ShuffledChunks&>(resident.chunks()).rows(chunk)) {
        expected[row] = 1;
        EXPECT_EQ(counts[row]++, iteration);
        ++pushed_rows;
      }
    }
    EXPECT_TRUE(std::ranges::equal(sum.first(rows), expected));
    // The parameters that it was computed at had seen all rows that many times.
    EXPECT_GE(sum.back() / pushed_rows, iteration - static_cast<double>(slack));
    rounds += server.publish(parameters(std::ranges::min(counts))) ? 1 : 0;
  }
  EXPECT_EQ(counts, std::vector<double>(rows, iterations));
  return static_cast<double>(simulation.session.report().bytes_between_workers);
}

TEST(ParameterServer, SspCountsEveryRowOnceAndKeepsItsSlack) {
  for (std::uint64_t seed = 0; seed < trials(150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    EXPECT_EQ(expect_exact_counts("ssp", seed), 0);
  }
}

TEST(ParameterServer, FlexRrCountsEveryRowOnceHoweverItsMessagesCross) {
  std::uint64_t runs_with_help = 0;
  for (std::uint64_t seed = 0; seed < trials(300) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    runs_with_help += expect_exact_counts("flexrr", seed) > 0 ? 1 : 0;
  }
  EXPECT_GT(runs_with_help, trials(150));
}

TEST(ElasticBarriers, LetAWorkerStartThatTheyWaitFor) {
  const Settings settings({.workers = 2});
  const Method method = choose_method({.scheme = "elastic-bsp", .lookahead = 1}, settings);
  const auto barriers = method.scheme.training.plan(method.request).synchronizer();
  barriers->on_owners({true, true}, true, 0);
  // Worker 1 has had no chunk to start on, while worker 0 runs until it is held up.
  for (int push = 1; barriers->may_start(0, 0); ++push) {
    ASSERT_LT(push, 100);
    barriers->on_push(0, push);
    barriers->on_time(push);
  }
  EXPECT_TRUE(barriers->may_start(1, 0));
}

TEST(ElasticBarriers, FinishUnderAnyFaults) {
  for (std::uint64_t seed = 0; seed < trials(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed};
    const std::size_t workers = 2 + random.below(4);
    Simulation simulation({.workers = workers,
                           .seed = seed,
                           .pace = 1e-6,
                           .straggle = {"slow:factor=20", "transient:p=0.3"}},
                          draw_scenario(workers, random));
    EXPECT_EQ(train(simulation.session, random_data({2 * workers, 2}, Loss::squared, random),
                    {.scheme = "elastic-bsp", .lookahead = 3, .steps = 300})
                  .steps,
              300);
  }
}

class Synchronizers : public testing::Test {
 protected:
  Report fit(const std::string& scheme, const std::string& pattern, int steps,
             Scenario scenario = {}) {
    Simulation simulation({.workers = 8, .pace = 1e-4, .straggle = {pattern}}, std::move(scenario));
    train(simulation.session, data,
          {.solver = "sgd", .scheme = scheme, .steps = steps, .batch = 9999});
    warnings = simulation.warnings;
    return simulation.session.report();
  }

  static double idle_part(const Report& report) {
    double busy = 0;
    for (const Report::Worker& worker : report.workers) {
      busy += (worker.useful_flops + worker.wasted_flops) / (1e9 * worker.speed);
    }
    return 1 - (busy / (8 * report.seconds.rounds));
  }

  Random random{3};
  LabelledData data = random_data({1600, 8}, Loss::logistic, random);
  std::string warnings;
};

TEST_F(Synchronizers, ReassignmentBringsSlowWorkersNearTheIdeal) {
  const auto time_of = [&](const char* scheme) {
    return time_over_ideal(fit(scheme, "slow-worker", 100));
  };
  EXPECT_GT(time_of("bsp"), time_of("ssp"));
  EXPECT_GT(time_of("ssp"), 1.12);
  EXPECT_LT(time_of("flexrr"), 1.12);
}

TEST_F(Synchronizers, ElasticBarriersLeaveLittleIdleTime) {
  EXPECT_GT(idle_part(fit("bsp", "mixed", 100)), 0.4);
  EXPECT_LT(idle_part(fit("elastic-bsp", "mixed", 100)), 0.1);
}

TEST_F(Synchronizers, ElasticBarriersLeaveAStalledWorkerBehindOnlyForAWhile) {
  const Report report = fit("elastic-bsp", "mixed", 300, {.faults = {{Fault::Kind::freeze, 2, 1}}});
  ASSERT_EQ(report.events.at(0).kind, "lost");
  // It froze in round 15, and is given up 5 s later: the time of 70 rounds.
  EXPECT_GT(report.events[0].round, 30);
  EXPECT_LT(report.events[0].round, 85);
}

TEST_F(Synchronizers, WorkersThatCannotReachEachOtherAreNamedAndGoOn) {
  EXPECT_EQ(
      fit("flexrr", "exp", 100, {.faults = {{Fault::Kind::cut_peers, 2}}}).round_seconds.size(),
      100);
  EXPECT_TRUE(contains(warnings, {"cannot help each other", "worker 2", "TCP port"}));
}

}  // namespace
}  // namespace firstk::test
