#include "worker/tasks/round_task.h"

#include <gtest/gtest.h>

namespace firstk::test {
namespace {

// Unit u multiplies (u, 1) by (1, 1)ᵀ: 4 flops, so one second at 4 flops a second.
class RoundTaskTest : public testing::Test {
 protected:
  void hold(std::initializer_list<UnitId> units, Time now = 0) {
    for (const UnitId unit : units) {
      store.add({0, unit, dense_block(1, 2, std::vector{static_cast<double>(unit), 1.0})}, now);
    }
  }

  void start(std::vector<UnitId> units, Pace pace = {4}) {
    const Block ones = dense_block(2, 1, std::vector{1.0, 1.0});
    executor = std::make_unique<RoundTask>(store, Start{0, 0, pace, std::move(units)},
                                           product_workload(ones), 0);
  }

  /// What the worker's loop would send at this time: the units, or "-" for nothing.
  std::string run(Time now) {
    std::string sent;
    for (bool more = true; more;) {
      if (const std::optional<Reply> reply = executor->poll(now)) {
        flops += reply->flops;
        sent += "[";
        for (const Result& result : reply->results) {
          EXPECT_EQ(result.block.values.as<double>()[0], result.unit + 1);
          sent += std::to_string(result.unit);
        }
        sent += "]";
      }
      more = executor->can_compute();
      if (more) executor->compute(now);
    }
    return sent.empty() ? "-" : sent;
  }

  PanelStore store;
  std::unique_ptr<RoundTask> executor;
  double flops = 0;
};

TEST_F(RoundTaskTest, OversleepingDoesNotAddUp) {
  hold({1, 2, 3});
  start({1, 2, 3});
  EXPECT_EQ(run(0), "-");
  EXPECT_EQ(executor->next_poll(), 1);
  EXPECT_EQ(run(1.4), "[1]");
  EXPECT_EQ(executor->next_poll(), 2);
  EXPECT_EQ(run(3), "[2][3]");
}

TEST_F(RoundTaskTest, ACancelEndsTheWaitAndIsReported) {
  hold({1, 2});
  start({1, 2}, {4, 10});
  EXPECT_EQ(run(0), "-");
  executor->steer({0, {1}, {}}, 5);
  EXPECT_EQ(run(5), "-");
  EXPECT_EQ(executor->next_poll(), 15);
  executor->steer({0, {2}, {}}, 7.5);
  EXPECT_EQ(run(7.5), "[]");
  EXPECT_DOUBLE_EQ(flops, 2 + 1);
}

TEST_F(RoundTaskTest, AUnitStartsNoEarlierThanItAndItsPanelArrive) {
  hold({2});
  start({1});
  EXPECT_EQ(run(2), "-");
  hold({1}, 3);
  EXPECT_EQ(run(3), "-");
  EXPECT_EQ(run(4), "[1]");
  executor->steer({0, {}, {2}}, 9);
  EXPECT_EQ(run(9), "-");
  EXPECT_EQ(executor->next_poll(), 10);
}

TEST_F(RoundTaskTest, QuickResultsShareAReply) {
  hold({1, 2, 3});
  start({1, 2, 3}, {});
  EXPECT_EQ(run(0), "[123]");
}

TEST_F(RoundTaskTest, WithoutAPaceSlownessStretchesTheMeasuredTime) {
  hold({1});
  start({1}, {0, 5});
  executor->compute(0);
  EXPECT_EQ(run(0.25), "-");
  EXPECT_EQ(executor->next_poll(), 1.25);
}

TEST_F(RoundTaskTest, AWorkerWithoutUnitsSaysThatItIsThere) {
  start({});
  EXPECT_EQ(run(0), "[]");
  EXPECT_EQ(run(1), "-");
}

}  // namespace
}  // namespace firstk::test
