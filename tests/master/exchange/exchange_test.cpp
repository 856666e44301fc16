#include <gtest/gtest.h>

#include <numeric>
#include <ranges>
#include <sstream>

#include "cli/summary.h"
#include "master/jobs/matmul/resident_matrix.h"
#include "master/jobs/train/train.h"
#include "master/report/status.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

/// A fit whose vectors stand in for 1 MB, on links of 100 Mbit/s.
class Exchanges : public testing::Test {
 protected:
  static constexpr std::size_t features = 4999;
  static constexpr double vector_bytes = 8 * (features + 1);
  static constexpr Seconds vector_time = 0.08;
  static constexpr double scale = 25;

  struct Outcome {
    std::string model;
    Report report;
    std::string warnings;
    /// When each step ended.
    std::vector<Time> ends;

    [[nodiscard]] Seconds mean_step() const {
      return std::reduce(report.round_seconds.begin(), report.round_seconds.end()) /
             static_cast<double>(report.round_seconds.size());
    }
    /// Without exchanges this is 8. Headers and small messages count `scale` times too much here.
    [[nodiscard]] double vectors_in() const {
      return static_cast<double>(report.bytes_from_workers) / vector_bytes /
             static_cast<double>(report.round_seconds.size());
    }
  };

  static Scenario links(std::vector<Fault> faults = {}) {
    return {.link = {.bytes_per_second = scale * vector_bytes / vector_time,
                     .magnification = {scale, scale, scale}},
            .master = MasterModel{},
            .faults = std::move(faults)};
  }

  Outcome fit(const Scenario& scenario) {
    Simulation simulation(cluster, scenario);
    Outcome outcome;
    options.on_step = [&](const TrainProgress&) {
      outcome.ends.push_back(simulation.session.now());
    };
    outcome.model = train(simulation.session, data, options).model.to_json();
    outcome.report = simulation.session.report();
    outcome.warnings = simulation.warnings;
    return outcome;
  }

  Outcome fit_directly() {
    Scenario scenario = links();
    scenario.on_loopback = true;
    return fit(scenario);
  }

  Random random{5};
  LabelledData data = random_data({16, features}, Loss::logistic, random);
  ClusterOptions cluster{.workers = 8, .tolerate = 2, .pace = 0.01};
  TrainOptions options{
      .solver = "sgd", .steps = 24, .batch = TrainOptions::all_rows, .verify = false};
};

TEST_F(Exchanges, TakeLittleMoreThanAnAllReduceAndGiveTheSameBytes) {
  for (const char* scheme : {"steered", "bsp"}) {
    options.scheme = scheme;
    const Outcome direct = fit_directly();
    const Outcome routed = fit(links());
    EXPECT_EQ(routed.model, direct.model);
    EXPECT_EQ(direct.report.bytes_between_workers, 0);
    EXPECT_GT(direct.mean_step(), 8 * vector_time);
    EXPECT_LT(routed.mean_step(), 2.5 * vector_time);
    EXPECT_LT(routed.vectors_in(), 2.5);
  }
}

TEST_F(Exchanges, CarryAHelpersVectorsWhileItComputes) {
  // Each worker has four chunks, which together take about two vectors' time.
  data = random_data({8 * 32, features}, Loss::logistic, random);
  cluster = {.workers = 8, .tolerate = 1, .pace = 0.004};
  options.steps = 8;
  Scenario scenario = links();
  scenario.link.magnification.data = 0.1;
  const Outcome calm = fit(scenario);
  const Seconds computing = calm.mean_step() - (2 * vector_time);
  ASSERT_GT(computing, 1.5 * vector_time);
  for (const char* trouble : {"slow:workers=1,factor=5", "dead:workers=1"}) {
    SCOPED_TRACE(trouble);
    cluster.straggle = {trouble};
    const Outcome struck = fit(scenario);
    EXPECT_EQ(struck.model, calm.model);
    // A second vector after the round would add all of its time.
    EXPECT_LT(struck.report.round_seconds.back(),
              calm.mean_step() + (computing / 4) + (vector_time / 2));
  }
}

TEST_F(Exchanges, ServeNewtonsMethodAndACheckThatSendsNoWholeVectors) {
  options = {.verify = false};
  const Outcome direct = fit_directly();
  const Outcome unchecked = fit(links());
  options.verify = true;
  const Outcome checked = fit(links());
  EXPECT_EQ(checked.model, direct.model);
  EXPECT_EQ(checked.warnings, "");
  EXPECT_LT(checked.mean_step(), direct.mean_step() / 2);
  EXPECT_LT(checked.report.bytes_from_workers - unchecked.report.bytes_from_workers,
            8 * vector_bytes / 2);
}

TEST_F(Exchanges, ServeTheGradientCodes) {
  const Model exact = Model::from_json(fit_directly().model);
  for (const char* scheme : {"gc", "is-gc", "is-sgd", "pgc"}) {
    SCOPED_TRACE(scheme);
    options.scheme = scheme;
    const Outcome routed = fit(links());
    EXPECT_LT(routed.mean_step(), 3 * vector_time);
    if (options.scheme != "gc") continue;
    EXPECT_TRUE(Model::from_json(routed.model).weights.isApprox(exact.weights, 1e-6));
  }
}

TEST_F(Exchanges, LeaveOutAndNameAWorkerWithASlowLink) {
  Scenario scenario = links();
  scenario.slow_links[5] = 10;
  const Outcome routed = fit(scenario);
  EXPECT_EQ(routed.model, fit_directly().model);
  // Waiting for that link would take 20.
  EXPECT_LT(routed.mean_step(), 4 * vector_time);
  for (const Report::Worker& worker : routed.report.workers) {
    EXPECT_EQ(worker.slow_link, worker.id == 5) << worker.id;
    EXPECT_FALSE(worker.slow) << worker.id;
  }
}

TEST_F(Exchanges, LetTheSummaryAndTheStatusTellASlowLinkFromASlowProcessor) {
  cluster.straggle = {"slow:workers=1,factor=5"};
  const Report alone = fit(links()).report;
  const int slow = std::ranges::find_if(alone.workers, &Report::Worker::slow)->id;
  const int distant = (slow + 1) % 8;
  Scenario scenario = links();
  scenario.slow_links[distant] = 10;
  const Report report = fit(scenario).report;

  std::vector<std::string> said;
  for (const std::string& line : cli::summarize("a fit", report)) {
    if (line.starts_with("slow")) said.push_back(line.substr(0, line.find(" (")));
  }
  std::ranges::sort(said);
  EXPECT_EQ(said, (std::vector{fmt::format("slow link: worker {}", distant),
                               fmt::format("slow: worker {}", slow)}));

  std::istringstream status(describe_status({"training"}, report));
  std::map<int, std::string> states;
  for (std::string line; std::getline(status, line);) {
    int id = 0;
    std::string state;
    if (std::istringstream(line) >> id >> state && state != "alive") states[id] = state;
  }
  EXPECT_EQ(states, (std::map<int, std::string>{{slow, "slow"}, {distant, "slow-link"}}));
}

TEST_F(Exchanges, AreNotNeededToNameASlowLink) {
  data = random_data({1000, 40}, Loss::logistic, random);
  cluster.straggle = {"slow:workers=1,factor=5"};
  cluster.pace = 0.001;
  Scenario scenario{.link = {.bytes_per_second = 1e7}, .master = MasterModel{}};
  const Report first = fit(scenario).report;
  const int slow = std::ranges::find_if(first.workers, &Report::Worker::slow)->id;
  const int distant = (slow + 1) % 8;
  scenario.faults = {{Fault::Kind::freeze, static_cast<WorkerId>((slow + 2) % 8), 1, 1.5}};
  options.steps = 300;
  // Behind the slower of these, the worker never gets its data.
  for (const double slowdown : {100, 2000}) {
    SCOPED_TRACE(slowdown);
    scenario.slow_links[distant] = slowdown;
    for (const Report::Worker& worker : fit(scenario).report.workers) {
      EXPECT_EQ(worker.slow_link, worker.id == distant) << worker.id;
      EXPECT_EQ(worker.slow, worker.id == slow) << worker.id;
    }
  }
}

TEST_F(Exchanges, AreNotNeededToLeaveOutZeros) {
  const Block mostly_zeros = make_block({64, 1500}, [&](std::size_t row, std::size_t column) {
    return column % 64 == row && column < 200 ? random.gaussian() : 0;
  });
  data = random_data({64, 1500}, Loss::logistic, random);
  data.features = source_of(mostly_zeros);
  const Scenario network{.master = MasterModel{}};
  const Outcome remote = fit(network);
  const Outcome local = fit_directly();
  EXPECT_EQ(remote.model, local.model);
  EXPECT_LT(remote.report.bytes_from_workers, local.report.bytes_from_workers / 5);
  EXPECT_LT(remote.report.bytes_to_workers, local.report.bytes_to_workers / 4);
}

TEST_F(Exchanges, TellASlowProcessorFromASlowLink) {
  cluster.straggle = {"slow:workers=1,factor=5"};
  const Report report = fit(links()).report;
  EXPECT_EQ(std::ranges::count_if(report.workers, &Report::Worker::slow), 1);
  EXPECT_EQ(std::ranges::count_if(report.workers, &Report::Worker::slow_link), 0);
}

TEST_F(Exchanges, DoNotWaitForAWorkerThatFreezesOrDiesAtAnyMomentOfAStep) {
  options.steps = 8;
  const Outcome calm = fit(links());
  for (const Fault::Kind kind : {Fault::Kind::freeze, Fault::Kind::kill}) {
    for (std::size_t moment = 0; moment < 12; moment += sweep_stride()) {
      SCOPED_TRACE(moment);
      const Time time = std::lerp(calm.ends[3], calm.ends[4], static_cast<double>(moment) / 12);
      const Outcome hit = fit(links({{kind, moment % 8, time}}));
      EXPECT_EQ(hit.model, calm.model);
      EXPECT_LT(std::ranges::max(hit.report.round_seconds), 7 * vector_time);
      EXPECT_EQ(std::ranges::count_if(hit.report.workers, &Report::Worker::slow_link), 0);
    }
  }
}

/// Links so slow that a roll call pays. The computing takes about two vectors' time.
class RollCalls : public Exchanges {
 protected:
  static constexpr Seconds slow_vector = 4 * vector_time;

  RollCalls() {
    data = random_data({8 * 32, features}, Loss::logistic, random);
    cluster.pace = 0.001;
    options.steps = 6;
    calm = fit(slow_links());
    step = calm.ends[3] - calm.ends[2];
  }

  static Scenario slow_links(std::vector<Fault> faults = {}) {
    Scenario scenario = links(std::move(faults));
    scenario.link.bytes_per_second *= vector_time / slow_vector;
    scenario.link.magnification.data = 0.01;
    return scenario;
  }

  /// The fourth step's duration, with a freeze that begins in it.
  Seconds struck_step(Seconds after) {
    const Outcome hit = fit(slow_links({{Fault::Kind::freeze, 3, calm.ends[2] + after}}));
    EXPECT_EQ(hit.model, calm.model);
    return hit.ends[3] - hit.ends[2];
  }

  Outcome calm;
  Seconds step = 0;
};

TEST_F(RollCalls, BlameNobodyWhoOnlyComputesSlowly) {
  cluster.straggle = {"slow:workers=1,factor=5"};
  const Outcome slow = fit(slow_links());
  EXPECT_EQ(slow.model, calm.model);
  EXPECT_EQ(std::ranges::count_if(slow.report.workers, &Report::Worker::slow), 1);
  EXPECT_EQ(std::ranges::count_if(slow.report.workers, &Report::Worker::slow_link), 0);
}

TEST_F(RollCalls, FindAFreezeEarlyInTheComputingSoThatItCostsLessThanAVector) {
  EXPECT_LT(struck_step(1.2 * slow_vector), step + slow_vector);
}

TEST_F(RollCalls, BoundTheStepWhenTwoWorkersFreezeAndWakeAtAnyMoment) {
  for (std::uint64_t seed = 0; seed < trials(12); ++seed) {
    SCOPED_TRACE(seed);
    Random draw{seed, 1};
    std::vector<Fault> faults;
    Time time = calm.ends[1];
    for (int freeze = 0; freeze < 2; ++freeze) {
      time += step * draw.uniform();
      faults.push_back({Fault::Kind::freeze, draw.below(8), time, time + (step * draw.uniform())});
    }
    const Outcome hit = fit(slow_links(faults));
    EXPECT_EQ(hit.model, calm.model);
    EXPECT_LT(std::ranges::max(hit.report.round_seconds | std::views::drop(2)), 2.5 * step);
    EXPECT_EQ(std::ranges::count(hit.report.events, "lost", &Report::Event::kind), 0);
  }
}

TEST_F(RollCalls, LeaveWorkToAWorkerThatHasLostOnlyItsLinksWithItsPeers) {
  options.steps = 12;
  const Time cut = calm.ends[2] + (slow_vector / 2);
  const Outcome hit = fit(slow_links({{Fault::Kind::cut_peers, 3, cut}}));
  // The calm fit has six steps, and the cut comes after three.
  EXPECT_GT(hit.report.workers[3].useful_flops, calm.report.workers[3].useful_flops);
}

TEST_F(RollCalls, AreNoProgressOfAJobThatIsStuck) {
  cluster.timeout = 20;
  Scenario scenario = slow_links();
  scenario.tamper = [](WorkerId, Reply& reply) {
    if (reply.round > 3) reply.results.clear();
  };
  EXPECT_TRUE(fails_with<RunError>([&] { fit(scenario); }, {"no progress for 20 s"}));
}

TEST_F(Exchanges, GoRoundOneBrokenLinkWithoutTheMaster) {
  const Outcome routed =
      fit(links({{.kind = Fault::Kind::cut_link, .worker = 2, .time = 0.01, .peer = 6}}));
  EXPECT_EQ(routed.model, fit_directly().model);
  EXPECT_LT(routed.mean_step(), 5 * vector_time);
  EXPECT_LT(routed.vectors_in(), 2.5);
}

TEST_F(Exchanges, FallBackOnTheMasterBehindAFirewallAndSaySoOnce) {
  const Outcome direct = fit_directly();
  for (const std::size_t walled : {1, 8}) {
    std::vector<Fault> faults;
    for (WorkerId worker = 0; worker < walled; ++worker)
      faults.push_back({Fault::Kind::cut_peers, worker, 0.002});
    const Outcome routed = fit(links(faults));
    EXPECT_EQ(routed.model, direct.model);
    EXPECT_LT(routed.mean_step(), walled == 1 ? 6 * vector_time : 1.1 * direct.mean_step());
    EXPECT_TRUE(contains(routed.warnings, {"has no link to", "--advertise"}));
    EXPECT_EQ(routed.warnings.find("has no link"), routed.warnings.rfind("has no link"));
  }
}

TEST_F(Exchanges, LeaveATeamItsRelaysWhenTheyTryABrokenLinkAgain) {
  cluster.pace = 1e-4;
  Simulation simulation(cluster,
                        links({{.kind = Fault::Kind::cut_peers, .worker = 2, .time = 0.002}}));
  options.steps = 2;
  train(simulation.session, data, options);
  const Time start = simulation.session.now();
  options = {.solver = "sgd", .scheme = "bsp", .allreduce = "ring", .steps = 60, .verify = false};
  EXPECT_EQ(train(simulation.session, data, options).steps, 60);
  EXPECT_GT(simulation.session.now() - start, 20);
}

TEST_F(Exchanges, AreGivenUpWhereTheWorkersLinksAreFarSlowerThanTheMasters) {
  Scenario scenario = links();
  scenario.peer_link = scenario.link;
  scenario.peer_link->bytes_per_second /= 50;
  const Outcome direct = fit_directly();
  const Outcome routed = fit(scenario);
  EXPECT_EQ(routed.model, direct.model);
  EXPECT_LT(routed.mean_step(), 1.6 * direct.mean_step());
}

TEST_F(Exchanges, KeepTheLinksBusyAcrossALongDelay) {
  Scenario scenario = links();
  scenario.link.latency = vector_time / 4;
  EXPECT_LT(fit(scenario).mean_step(), (3.5 * vector_time) + (8 * scenario.link.latency));
}

TEST_F(Exchanges, LetTheMasterSendTheDataAndEachOperandOnce) {
  const Block a = random_block({600, 600, Element::float64, true}, random);
  const Block b = random_block({600, 8}, random);
  Simulation simulation(cluster, {.link = {.bytes_per_second = 1e7}, .master = MasterModel{}});
  const auto matrix =
      ResidentMatrix::distribute(simulation.session, {source_of(a), "A"}, {.columns = 8});
  const ReferenceProduct reference(a, b);
  for (int round = 0; round < 10; ++round) EXPECT_TRUE(reference.matches(matrix->multiply(b)));

  const Report report = simulation.session.report();
  const auto needed = static_cast<double>(a.bytes() + (10 * b.bytes()));
  EXPECT_LT(static_cast<double>(report.bytes_to_workers), 1.3 * needed);
  double stored = 0;
  for (const Report::Worker& worker : report.workers)
    stored += static_cast<double>(worker.share_bytes);
  EXPECT_NEAR(stored / static_cast<double>(a.bytes()), 3, 0.1);
}

}  // namespace
}  // namespace firstk::test
