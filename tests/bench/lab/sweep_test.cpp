#include "bench/lab/sweep.h"

#include <gtest/gtest.h>

#include <set>

#include "bench/lab/generated.h"
#include "master/jobs/train/train.h"
#include "master/membership/slowness.h"
#include "tests/support/simulation.h"

namespace firstk::lab {
namespace {

// 120,000 bytes of A. With 6 workers at `pace`, the ideal round is a second.
std::unique_ptr<Workload> product(std::size_t rounds = 3, DistributeOptions options = {}) {
  return product_workload(generated_factor("A", {300, 50}), generated_factor("B", {50, 6}),
                          std::move(options), rounds);
}
constexpr double pace = 2.0 * 300 * 50 * 6 / 6 / 1e9;

TrainOptions fit_options() {
  return {.solver = "sgd", .steps = 9, .batch = TrainOptions::all_rows, .schedule = "constant"};
}

Results simulate(const Workload& workload, SweepOptions options) {
  if (options.workers.empty()) options.workers = {6};
  if (options.patterns.empty()) options.patterns = {"calm"};
  if (options.tolerates.empty()) options.tolerates = {2};
  if (!options.cluster.pace) options.cluster.pace = pace;
  if (!options.simulation) options.simulation = Scenario{.master = MasterModel{}};
  Sweep sweep(std::move(options), workload.facts().purpose);
  sweep.run(workload);
  return sweep.results();
}

const lab::Run& first_run(const Results& results, std::string_view scheme) {
  return std::ranges::find(results.outcomes, scheme, &Outcome::scheme)->runs.front();
}

TEST(Sweep, EverySchemeTakesPartAtEverySetting) {
  const auto fit = training_workload(generated_examples(300, 4), fit_options(), {});
  const auto products = product();
  for (const Workload* workload : {products.get(), fit.get()}) {
    const Results results = simulate(
        *workload,
        {.tolerates = {1, 4}, .patterns = {"calm", "exp"}, .workers = {3, 6}, .repeats = 1});
    EXPECT_TRUE(results.simulated);
    for (const Scheme* scheme : schemes(workload->facts().purpose)) {
      // Three workers cannot tolerate four.
      EXPECT_EQ(std::ranges::count(results.outcomes, scheme->name, &Outcome::scheme),
                scheme->redundancy == Redundancy::fixed ? 4 : 6)
          << scheme->name;
    }
    for (const Outcome& outcome : results.outcomes) {
      const lab::Run& run = outcome.runs.at(0);
      ASSERT_EQ(run.failure, "") << outcome.scheme;
      EXPECT_NEAR(run.encode + run.send + run.wait + run.decode, run.total, 1e-9);
      EXPECT_LT(run.error.value_or(0), 1e-10);
      EXPECT_FALSE(run.activity.spans.empty()) << outcome.scheme;
    }
  }
}

TEST(Sweep, GivesTheTextbookCostsOfRedundancy) {
  const Results results = simulate(*product(), {});
  struct Expected {
    const char* scheme;
    double time;
    double storage;
    double wasted;
  };
  for (const Expected& expected :
       {Expected{"uncoded", 1, 1, 0}, Expected{"replication", 3, 3, 2.0 / 3},
        Expected{"mds", 1.5, 1.5, 1.0 / 3}, Expected{"steered", 1, 1.5, 0}}) {
    SCOPED_TRACE(expected.scheme);
    const lab::Run& run = first_run(results, expected.scheme);
    EXPECT_NEAR(*run.over_ideal, expected.time, 0.03);
    EXPECT_NEAR(run.total, 3 * expected.time, 0.1);
    EXPECT_NEAR(run.storage, expected.storage, 0.03);
    EXPECT_NEAR(run.wasted, expected.wasted, 0.02);
  }
}

TEST(Sweep, MakingASparseMatrixDenseIsNoUsefulWork) {
  const auto sparse = product_workload(generated_factor("A", {300, 50, Element::float64, true}),
                                       generated_factor("B", {50, 6}), {}, 2);
  EXPECT_NEAR(*first_run(simulate(*sparse, {.schemes = {"mds"}}), "mds").over_ideal, 15, 0.3);
}

TEST(Sweep, EachSchemeMeetsTheSameSlownessAndEachRepeatAnother) {
  const std::vector<std::string> specs{"exp:mean=1e+0", "slow:factor=2"};
  const Results results = simulate(*product(), {.cluster = {.seed = 7},
                                                .schemes = {"uncoded", "mds"},
                                                .patterns = {specs[0] + "+" + specs[1]}});
  for (std::size_t repeat = 0; repeat < 2; ++repeat) {
    const Slowness slowness(specs, 6, 7 + repeat);
    for (std::size_t round = 0; round < 3; ++round) {
      std::vector<double> times(6);
      for (WorkerId id = 0; id < 6; ++id) times[id] = slowness.slowdown(id, round);
      std::ranges::sort(times);
      EXPECT_NEAR(results.outcomes[0].runs[repeat].round_seconds[round], times[5], 0.01);
      EXPECT_NEAR(results.outcomes[1].runs[repeat].round_seconds[round], 1.5 * times[3], 0.01);
    }
  }
}

TEST(Sweep, AllBytesQueueAtTheMastersLink) {
  Scenario slow_link{.link = {.bytes_per_second = 1e4}, .master = MasterModel{}};
  const Results results = simulate(
      *product(),
      {.cluster = {.pace = 1}, .schemes = {"uncoded", "replication"}, .simulation = slow_link});
  EXPECT_NEAR(first_run(results, "uncoded").send, 12, 0.3);
  EXPECT_NEAR(first_run(results, "replication").send, 36, 0.9);
  // Six copies of B leave in turn, and the last worker's rows of C come back.
  EXPECT_NEAR(first_run(results, "uncoded").round_seconds[1], ((6 * 2400) + 2400) / 1e4, 0.25);
}

TEST(Sweep, EncodingAndDecodingAreOnTheClock) {
  const Results results = simulate(
      *product(), {.schemes = {"uncoded", "mds"},
                   .patterns = {"slow:workers=2"},
                   .simulation = Scenario{.master = MasterModel{.flops_per_second = 1e4}}});
  const lab::Run& plain = first_run(results, "uncoded");
  const lab::Run& coded = first_run(results, "mds");
  // Each of two parity panels is a multiplication and an addition for every entry of A.
  EXPECT_NEAR(coded.encode - plain.encode, 2 * 2 * 300 * 50 / 1e4, 1e-6);
  EXPECT_GT(coded.decode, plain.decode + 0.5);
  EXPECT_GT(coded.total, coded.encode + (3 * 1.5));
}

TEST(Sweep, ASchemeThatCannotFinishFailsAndTheRestGoOn) {
  const Results results = simulate(*product(3, {.split = Split{2, 2, 1}}),
                                   {.schemes = {"uncoded", "matdot", "steered", "polynomial"},
                                    .patterns = {"slow:factor=1000"}});
  ASSERT_EQ(results.outcomes.size(), 4);
  EXPECT_NE(first_run(results, "uncoded").failure.find("no progress"), std::string::npos);
  EXPECT_NE(first_run(results, "matdot").failure.find("split"), std::string::npos);
  EXPECT_EQ(results.outcomes[0].runs.size(), 1);
  EXPECT_FALSE(results.outcomes[2].failed());
  EXPECT_FALSE(results.outcomes[3].failed());
}

TEST(Sweep, TheTimelineTellsUsefulFromWastedIdleAndLost) {
  const Results results =
      simulate(*product(), {.schemes = {"mds"}, .patterns = {"slow+dead"}, .repeats = 1});
  const Activity& activity = first_run(results, "mds").activity;
  ASSERT_EQ(activity.round_ends.size(), 3);
  ASSERT_EQ(activity.lost.size(), 1);
  Seconds useful = 0;
  std::set<std::size_t> wasting;
  for (const Activity::Span& span : activity.spans) {
    if (span.useful) useful += span.end - span.start;
    if (!span.useful && span.end - span.start > 0.1) wasting.insert(span.worker);
  }
  EXPECT_NEAR(useful, 3 * 6, 0.1);
  EXPECT_EQ(wasting.size(), 1);
}

TEST(Sweep, AFitsLossesAreTrueObjectivesAndTheTargetIsTimed) {
  const LabelledData data = generated_examples(300, 4);
  TrainOptions options = fit_options();
  options.wait_for = 3;
  const auto fit = training_workload(data, options, {});
  const Results results = simulate(
      *fit, {.cluster = {.pace = 4.0 * 300 * 4 / 6 / 1e9}, .schemes = {"bsp", "gc", "is-sgd"}});
  options = fit_options();
  options.steps = 3;
  test::Simulation alone({.workers = 1});
  EXPECT_NEAR(*results.target, train(alone.session, data, options).objective, 1e-9);

  const lab::Run& exact = first_run(results, "bsp");
  ASSERT_EQ(exact.losses.size(), 10);
  EXPECT_NEAR(*exact.time_to_target, 3, 0.05);
  EXPECT_NEAR(*first_run(results, "gc").time_to_target, 9, 0.05);
  EXPECT_EQ(exact.recovered_fraction, 1);
  EXPECT_EQ(first_run(results, "is-sgd").recovered_fraction, 0.5);

  const auto hopeless = training_workload(data, fit_options(), 0);
  EXPECT_FALSE(first_run(simulate(*hopeless, {.schemes = {"bsp"}}), "bsp").time_to_target);
}

TEST(Sweep, ALongFitsCurveIsThinnedAndKeepsItsEnds) {
  TrainOptions options = fit_options();
  options.steps = 301;
  test::Simulation simulation({.workers = 2});
  const Trained trained =
      train(simulation.session, generated_examples(40, 2), options, {.with_curve = true});
  EXPECT_LE(trained.curve.size(), 65);
  EXPECT_EQ(trained.curve.front().step, 0);
  EXPECT_EQ(trained.curve[1].step, 8);
  EXPECT_EQ(trained.curve.back().step, 301);
  EXPECT_NEAR(trained.curve.back().objective, trained.objective, 1e-12);
}

TEST(Sweep, HundredsOfWorkersStayCloseToTheIdeal) {
  const auto wide =
      product_workload(generated_factor("A", {4800, 4}), generated_factor("B", {4, 1}), {}, 2);
  const Results results = simulate(*wide, {.cluster = {.pace = 1e-7},
                                           .schemes = {"steered"},
                                           .tolerates = {4},
                                           .patterns = {"slow:workers=4"},
                                           .workers = {200},
                                           .repeats = 1});
  EXPECT_LT(*first_run(results, "steered").over_ideal, 1.15);
}

}  // namespace
}  // namespace firstk::lab
