#include "master/report/recorder.h"

#include <gtest/gtest.h>

#include "master/membership/straggle_replay.h"

namespace firstk::test {
namespace {

void work(Recorder& recorder, WorkerId worker, double gflops, Seconds busy = 1) {
  recorder.computed(worker, recorder.rounds() - 1, gflops * 1e9 * busy);
  recorder.was_busy({worker, 0, busy}, 1);
}

// Worker 0 is lost in round 1. From round 3 on `successor` plays it, at half the speed.
Report with_an_outage(const Identity& successor, std::size_t rounds) {
  Recorder recorder(Settings({.workers = 1, .pace = 2}), 0);
  recorder.joined(0, {"node", 10}, 0);
  for (std::size_t round = 0; round < rounds; ++round) {
    recorder.start_round();
    if (round == 1) recorder.lost(0, "gone", 0);
    if (round == 3) recorder.joined(0, successor, 0);
    if (round == 0 || round >= 3) work(recorder, 0, round == 0 ? 2 : 1);
  }
  return Report::from_json(recorder.report(0, {}).to_json());
}

TEST(Recorder, AProcessHasEventsAndSpeedsOnlyOfItsOwn) {
  const Report report = with_an_outage({"node", 11}, 5);
  ASSERT_EQ(report.workers.size(), 2);
  EXPECT_EQ(report.workers[0].speeds, (std::vector<double>{2, 2, 0, 0, 0}));
  EXPECT_EQ(report.workers[1].speeds, (std::vector<double>{0, 0, 0, 1, 1}));
  ASSERT_EQ(report.events.size(), 2);
  EXPECT_EQ(report.events[0].pid, 10);
  EXPECT_EQ(report.events[1].pid, 11);
  EXPECT_EQ(with_an_outage({"node", 10}, 5).workers.at(0).speeds.at(2), 0);
}

TEST(Recorder, AReplayKeepsAnOutage) {
  for (const std::uint64_t pid : {10, 11}) {
    const Slowdown replay = replay_speeds(with_an_outage({"node", pid}, 5));
    const std::vector<double> expected{1, 1000, 1000, 2, 2, 1, 1000};
    for (std::size_t round = 0; round < expected.size(); ++round) {
      EXPECT_EQ(replay(0, round), expected[round]) << round;
    }
    // Here one speed covers the whole outage and its neighbours.
    const Slowdown coarse = replay_speeds(with_an_outage({"node", pid}, 2000));
    EXPECT_EQ(coarse(0, 2), 1000);
    EXPECT_LE(coarse(0, 3), 2);
  }
}

std::vector<int> named_slow(std::optional<double> pace, Seconds busy) {
  const std::vector<double> speeds{1, 0.36, 0.47, 0.75, 0.75, 0.75, 1, 1};
  Recorder recorder(Settings({.workers = 8, .pace = pace}), 0);
  recorder.start_round();
  for (WorkerId worker = 0; worker < speeds.size(); ++worker) {
    recorder.joined(worker, {"node", 10 + worker}, 0);
    work(recorder, worker, speeds[worker], busy);
  }
  std::vector<int> slow;
  for (const Report::Worker& worker : recorder.report(0, {}).workers) {
    if (worker.slow) slow.push_back(worker.id);
  }
  return slow;
}

TEST(Recorder, AShortUnpacedRunNamesOnlyTheVerySlow) {
  EXPECT_EQ(named_slow({}, 0.4), (std::vector{1}));
  EXPECT_EQ(named_slow({}, 10), (std::vector{1, 2}));
  EXPECT_EQ(named_slow(1, 0.4), (std::vector{1, 2}));
}

}  // namespace
}  // namespace firstk::test
