#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cstdlib>

#include "master/input/spread_input.h"
#include "master/jobs/matmul/resident_matrix.h"
#include "master/jobs/train/train.h"
#include "tests/support/products.h"
#include "tests/support/program.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

// Small vectors stand in for large ones, so a schedule takes milliseconds.
constexpr Magnification large{.data = 300, .operand = 300, .result = 300};

std::uint64_t schedules() {
  const char* wanted = std::getenv("FIRSTK_FAULT_SCHEDULES");
  return wanted != nullptr ? std::stoull(wanted) : trials(300);
}

/// The faults are timed by the master's messages, from when all have joined. Most of those belong
/// to an exchange. Worker 0 never ends, but its links with its peers may.
Scenario draw_network(std::size_t workers, Random& random) {
  using enum Fault::Kind;
  constexpr std::array kinds{kill,  freeze, freeze,    restart,  partition, disconnect,
                             leave, join,   cut_peers, cut_link, cut_link};
  Scenario scenario{.link = {.latency = 0.003 * std::pow(random.uniform(), 3),
                             .bytes_per_second = std::pow(10, 6.3 + (1.5 * random.uniform())),
                             .magnification = large},
                    .master = MasterModel{}};
  if (random.below(4) == 0)
    scenario.slow_links[random.below(workers)] = 2 + (30 * random.uniform());
  for (std::size_t count = 1 + random.below(5); count > 0; --count) {
    const Fault::Kind kind = kinds[random.below(kinds.size())];
    const std::size_t spared = kind == cut_peers || kind == cut_link ? 0 : 1;
    const Time time = 0.005 * random.uniform();
    const Time until = random.below(3) == 0 ? never : time + (12 * std::pow(random.uniform(), 5));
    scenario.faults.push_back({kind, spared + random.below(workers - spared), time, until,
                               (8 * workers) + random.below(110 * workers), random.below(workers)});
  }
  if (random.below(2) == 0) scenario.workers_per_host = 2;
  return scenario;
}

void expect_no_healthy_worker_to_go(const Report& report) {
  EXPECT_EQ(std::ranges::count(report.events, "corrupt", &Report::Event::kind), 0);
  // A worker that resigns over a message that came late would say that the master did wrong.
  for (const Report::Event& event : report.events) {
    if (event.kind != "lost") continue;
    EXPECT_EQ(event.detail.find("the master"), std::string::npos) << event.detail;
    EXPECT_EQ(event.detail.find("it sent"), std::string::npos) << event.detail;
  }
}

TEST(ExchangeFaultSchedules, NeitherHangNorChangeTheAnswer) {
  Random fixed{7};
  const LabelledData data = random_data({400, 23}, Loss::logistic, fixed);
  const Block a = random_block({90, 30, Element::int64, true}, fixed);
  const Block b = random_block({30, 2, Element::int64}, fixed);
  const ReferenceProduct reference(a, b);
  const Block dense = random_block({120, 30, Element::int64}, fixed);
  const ReferenceProduct dense_reference(dense, b);
  std::map<std::size_t, Model> calm;
  std::uint64_t with_exchanges = 0;

  for (std::uint64_t seed = 0; seed < schedules() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 11};
    const std::size_t workers = 3 + random.below(5);
    // A simulated network card stays idle for as long as a withdrawn message would have taken. On
    // the slowest links here, that can be minutes.
    ClusterOptions cluster{
        .workers = workers, .tolerate = random.below(3), .timeout = 600, .pace = 0.005};
    TrainOptions options{
        .solver = "sgd", .steps = 4, .batch = TrainOptions::all_rows, .learning_rate = 0.1};
    if (!calm.contains(workers)) {
      Simulation direct(cluster);
      calm[workers] = train(direct.session, data, options).model;
    }
    if (random.below(2) == 0) cluster.straggle = {"exp:mean=1"};
    // Helpers are then chosen beforehand, and send their vectors early.
    if (seed % 4 == 0) {
      cluster.straggle = {"slow:workers=1,factor=8"};
      cluster.pace = 0.0005;
    }
    Simulation simulation(cluster, draw_network(workers, random));
    Session& session = simulation.session;
    options.scheme = std::array{"steered", "steered", "steered", "bsp", "gc"}[random.below(5)];
    const Model model = train(session, data, options).model;
    if (options.scheme == "gc") {
      EXPECT_TRUE(model.weights.isApprox(calm[workers].weights, 1e-7));
    } else {
      EXPECT_EQ(model.to_json(), calm[workers].to_json());
    }
    EXPECT_TRUE(reference.matches(simulation.multiply(a, b)));
    const char* scheme = std::array{"steered", "mds", "replication"}[random.below(3)];
    EXPECT_TRUE(dense_reference.matches(simulation.multiply(dense, b, {.scheme = scheme})));
    const Report report = session.report();
    expect_no_healthy_worker_to_go(report);
    with_exchanges += report.bytes_between_workers > 0 ? 1 : 0;
  }
  EXPECT_GT(2 * with_exchanges, schedules());
}

// Here a vector takes so long that the master calls the roll, also during the computing.
TEST(RollCallFaultSchedules, NeitherHangNorChangeTheAnswer) {
  Random fixed{7};
  const LabelledData data = random_data({400, 23}, Loss::logistic, fixed);
  TrainOptions options{
      .solver = "sgd", .steps = 6, .batch = TrainOptions::all_rows, .learning_rate = 0.1};
  std::map<std::size_t, std::string> calm;
  for (std::uint64_t seed = 0; seed < schedules() / 2 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 15};
    const std::size_t workers = 4 + random.below(5);
    ClusterOptions cluster{.workers = workers,
                           .tolerate = random.below(3),
                           .timeout = 600,
                           .pace = 2e-6 * (1 + (9 * random.uniform()))};
    options.scheme = random.below(4) == 0 ? "bsp" : "steered";
    if (!calm.contains(workers)) {
      Simulation direct(cluster);
      calm[workers] = train(direct.session, data, options).model.to_json();
    }
    if (random.below(2) == 0)
      cluster.straggle = {random.below(2) == 0 ? "exp:mean=1" : "slow:workers=1,factor=8"};
    Scenario network = draw_network(workers, random);
    network.link.bytes_per_second = 1e5 * (1 + (2 * random.uniform()));
    network.link.magnification.data = 1;
    for (Fault& fault : network.faults) fault.after_messages *= 8;
    Simulation simulation(cluster, network);
    EXPECT_EQ(train(simulation.session, data, options).model.to_json(), calm[workers]);
    expect_no_healthy_worker_to_go(simulation.session.report());
  }
}

// Most of the faults fall while the workers make more parity, or soon after.
TEST(AddedParityFaultSchedules, NeitherHangNorChangeTheAnswer) {
  Random fixed{8};
  const Block a = badly_scaled_block({200, 12}, fixed);
  const Block b = random_block({12, 1}, fixed);
  const ReferenceProduct reference(a, b);
  const std::uint64_t count = schedules() / 10;
  std::uint64_t with_more = 0;
  for (std::uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 14};
    const std::size_t workers = 4 + random.below(5);
    Scenario network = draw_network(workers, random);
    for (Fault& fault : network.faults) fault.after_messages *= 8;
    Simulation simulation({.workers = workers,
                           .tolerate = 1 + random.below(2),
                           .timeout = 600,
                           .pace = 2e-6,
                           .straggle = {"delay:rounds=1"}},
                          network);
    const auto matrix = ResidentMatrix::distribute(simulation.session, {source_of(a), "A"}, {});
    for (int round = 0; round < 25; ++round) ASSERT_TRUE(reference.matches(matrix->multiply(b)));
    const Report report = simulation.session.report();
    EXPECT_EQ(std::ranges::count(report.events, "corrupt", &Report::Event::kind), 0);
    std::size_t stored = 0;
    for (const Report::Worker& worker : report.workers) stored += worker.share_bytes;
    with_more += stored > 2 * a.bytes() ? 1 : 0;
  }
  EXPECT_GE(2 * with_more, count);
}

// Each .npy part is a section, however small it is.
TEST(ReadingFaultSchedules, NeitherHangNorChangeTheAnswer) {
  Random fixed{7};
  const LabelledData data = random_data({400, 23}, Loss::logistic, fixed);
  TempFolder folder;
  std::size_t first = 0;
  for (const std::size_t end : {5, 150, 151, 230, 300, 320, 400})
    save(folder.path(fmt::format("x{}.npy", end)),
         data.features->read({std::exchange(first, end), end}));
  const std::vector labels(data.labels.values.begin(), data.labels.values.end());
  const ReadOptions reading{.labels = save(folder.path("y.npy"), dense_block(400, 1, labels))};
  const TrainOptions options{.solver = "sgd", .steps = 4, .batch = TrainOptions::all_rows};
  const auto fit = [&](Session& session) {
    SpreadInput input(session, InputFiles{folder.path("x*.npy"), reading});
    return train(session, input, options).model;
  };
  std::map<std::size_t, Model> calm;

  for (std::uint64_t seed = 0; seed < schedules() && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 12};
    const std::size_t workers = 3 + random.below(5);
    const ClusterOptions cluster{
        .workers = workers, .tolerate = random.below(3), .timeout = 600, .pace = 0.005};
    if (!calm.contains(workers)) {
      Simulation direct(cluster);
      calm[workers] = fit(direct.session);
      ASSERT_TRUE(
          calm[workers].weights.isApprox(train(direct.session, data, options).model.weights, 1e-2));
    }
    Scenario network = draw_network(workers, random);
    // Most of these fall before the first round.
    for (Fault& fault : network.faults)
      fault.after_messages = (5 * workers) + random.below(30 * workers);
    Simulation simulation(cluster, network);
    EXPECT_EQ(fit(simulation.session).to_json(), calm[workers].to_json());
    for (const Report::Event& event : simulation.session.report().events) {
      EXPECT_NE(event.kind, "corrupt");
      EXPECT_EQ(event.kind == "lost" ? event.detail.find("fit") : std::string::npos,
                std::string::npos)
          << event.detail;
    }
  }
}

// Each fit after the first takes other rows, and finds its chunks on the workers.
TEST(PlacingFaultSchedules, NeitherHangNorChangeTheAnswers) {
  Random fixed{9};
  const LabelledData data = random_data({1500, 50}, Loss::logistic, fixed);
  const TrainOptions options{.solver = "sgd", .steps = 2, .batch = TrainOptions::all_rows};
  const auto fit_twice = [&](Session& session) {
    SpreadInput input(session, data, SpreadInput::Serves::many_jobs);
    const std::string first = train(session, input, options).model.to_json();
    input.set_reweighting({std::string(100, 0x35), {2, 0.5}});
    return first + train(session, input, options).model.to_json();
  };
  std::map<std::size_t, std::string> calm;
  for (std::uint64_t seed = 0; seed < schedules() / 5 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random{seed, 13};
    const std::size_t workers = 3 + random.below(5);
    const ClusterOptions cluster{
        .workers = workers, .tolerate = random.below(3), .timeout = 600, .pace = 0.05};
    if (!calm.contains(workers)) {
      Simulation direct(cluster);
      calm[workers] = fit_twice(direct.session);
    }
    Scenario network = draw_network(workers, random);
    for (Fault& fault : network.faults)
      fault.after_messages = (5 * workers) + random.below(100 * workers);
    Simulation simulation(cluster, network);
    EXPECT_TRUE(fit_twice(simulation.session) == calm[workers]);
  }
}

}  // namespace
}  // namespace firstk::test
