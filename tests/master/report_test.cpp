#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"

namespace firstk::test {
namespace {

using nlohmann::json;

Report run(Simulation& simulation, const std::string& scheme, int rounds) {
  Random random{1};
  const Block a = make_block({120, 120}, [&](auto, auto) { return random.gaussian() / 11; });
  simulation.multiply(a, random_block({120, 1}, random), {scheme, rounds});
  return simulation.session.report();
}

TEST(Report, EachReleasedFormatOpensWhole) {
  const std::string text = read_file(sample_path("report-1.json"));
  const json again = json::parse(Report::from_json(text).to_json());
  for (const json& change : json::diff(json::parse(text), again)) {
    EXPECT_EQ(change["op"], "add") << change;
  }
  EXPECT_EQ(Report::from_json(text).bytes_to_workers, 5'000'000'000);
}

TEST(Report, FiguresOfOnlySomeJobsHaveNoKeyWhenUnset) {
  const json bare = json::parse(Report{}.to_json());
  EXPECT_TRUE(bare.at("ideal_seconds").is_null());
  for (const char* key : {"objective", "converged", "recovered_fraction"}) {
    EXPECT_FALSE(bare.contains(key)) << key;
  }
  const Report full = Report::from_json(
      Report{.objective = 0.0, .converged = false, .recovered_fraction = 0.75}.to_json());
  EXPECT_EQ(full.objective, 0.0);
  EXPECT_EQ(full.converged, false);
  EXPECT_EQ(full.recovered_fraction, 0.75);
}

TEST(Report, OtherFilesAreRefused) {
  EXPECT_TRUE(fails_with<InputError>([] { Report::from_json("[1"); }, {"not a firstk report"}));
  EXPECT_TRUE(fails_with<InputError>(
      [] { Report::from_json(R"({"kind": "firstk-report", "format": 99})"); }, {"99", "newer"}));
  EXPECT_TRUE(fails_with<InputError>(
      [] { Report::from_json(R"({"kind": "firstk-report", "format": 1, "workers": 3})"); },
      {"damaged"}));
}

TEST(Report, NamesTheSlowAndTheLostEvenIfTheyNeverAnswered) {
  for (const char* scheme : {"steered", "mds"}) {
    Simulation simulation({.workers = 6,
                           .tolerate = 2,
                           .straggle = {"slow:workers=1,factor=4", "dead:workers=1,from=3"}});
    const Report report = run(simulation, scheme, 10);
    const Slowness& injected = simulation.session.settings().slowness;
    for (const Report::Worker& worker : report.workers) {
      const double slowdown = injected.slowdown(static_cast<WorkerId>(worker.id), 9);
      EXPECT_EQ(worker.slow, slowdown == 4) << scheme;
      EXPECT_EQ(worker.state, slowdown == never ? "lost" : "alive");
      EXPECT_NEAR(worker.speeds.at(9), 0.001 / slowdown, 0.0001) << scheme;
    }
    ASSERT_EQ(report.events.size(), 2);
    EXPECT_EQ(report.events[1].kind, "healed");
    EXPECT_EQ(report.events[0].round, 3);
    const double flops = 2 * 120 * 120;
    EXPECT_NEAR(report.ideal_seconds.value_or(0), (3 * flops / 5.25e6) + (7 * flops / 4.25e6),
                1e-12);
  }
}

TEST(Report, CountsRedundantWorkAsWasted) {
  Simulation simulation({.workers = 6, .tolerate = 2});
  double useful = 0;
  double wasted = 0;
  for (const Report::Worker& worker : run(simulation, "replication", 1).workers) {
    useful += worker.useful_flops;
    wasted += worker.wasted_flops;
  }
  EXPECT_EQ(useful, 2 * 120 * 120);
  EXPECT_NEAR(wasted / useful, 2, 0.02);
}

TEST(Report, SpeedHistoriesStayBounded) {
  SpeedHistory history;
  for (std::size_t round = 0; round < 100'000; ++round)
    history.add(round, round < 51'200 ? 1e9 : 3e9, 1);
  const std::vector<double> speeds = history.values(100'000);
  ASSERT_EQ(speeds.size(), 196);
  EXPECT_EQ(speeds[99], 1);
  EXPECT_EQ(speeds[100], 3);
}

TEST(Trace, HasATrackForEachWorkerAndASpanForEachRound) {
  Simulation simulation({.workers = 4, .straggle = {"dead:workers=1,from=1"}, .trace = true});
  run(simulation, "steered", 3);
  const json trace = json::parse(simulation.session.lock()->recorder().trace());
  std::multiset<std::string> names;
  std::set<int> busy_tracks;
  for (const json& event : trace.at("traceEvents")) {
    names.insert(event.at("name").get<std::string>());
    if (event["name"] == "useful" && event.at("dur") > 0)
      busy_tracks.insert(event["tid"].get<int>());
  }
  EXPECT_EQ(names.count("thread_name"), 5);
  EXPECT_EQ(names.count("round"), 3);
  EXPECT_EQ(names.count("lost"), 1);
  EXPECT_EQ(busy_tracks.size(), 4);
}

/// Each key with its type, and those of the events also with their phase.
std::set<std::string> keys_of(const json& trace) {
  std::set<std::string> keys;
  for (const auto& item : trace.items()) keys.insert(item.key() + " " + item.value().type_name());
  for (const json& event : trace.at("traceEvents")) {
    const json flat = event.flatten();
    for (const auto& item : flat.items()) {
      keys.insert(event.at("ph").get<std::string>() + item.key() + " " + item.value().type_name());
    }
  }
  return keys;
}

TEST(Trace, KeepsAllKeysOfFormat1) {
  const json sample = json::parse(read_file(sample_path("trace-1.json")));
  Simulation simulation({.workers = 4, .straggle = {"dead:workers=1,from=1"}, .trace = true});
  run(simulation, "steered", 3);
  const json trace = json::parse(simulation.session.lock()->recorder().trace());
  EXPECT_EQ(trace.at("kind"), sample.at("kind"));
  const std::set<std::string> keys = keys_of(trace);
  for (const std::string& key : keys_of(sample)) EXPECT_TRUE(keys.contains(key)) << key;
}

}  // namespace
}  // namespace firstk::test
