#include "worker/tasks/round_task.h"

#include <gtest/gtest.h>

namespace firstk::test {
namespace {

// Unit u multiplies (u, 1) by (1, 1)ᵀ: 4 flops, so one second at 4 flops a second.
class RoundTaskTest : public testing::Test, private PeerOutbox {
 protected:
  void hold(std::initializer_list<UnitId> units, Time now = 0) {
    for (const UnitId unit : units) {
      store.add({0, unit, dense_block(1, 2, std::vector{static_cast<double>(unit), 1.0})}, now);
    }
  }

  void start(std::vector<UnitId> units, Pace pace = {4}) {
    const Block ones = dense_block(2, 1, std::vector{1.0, 1.0});
    task = start_task({store, context_, peers_, master_, time_sheet_, sums_},
                      Start{0, 0, pace, std::move(units), ones}, 0);
  }

  void steer(Message order, Time now) { EXPECT_TRUE(task->follow(order, now)); }

  void compute(Time now) {
    const std::shared_ptr<PacedWork> work = task->next_work();
    work->begin_slice(now);
    work->advance();
    work->end_slice();
  }

  /// What the worker's loop would send at this time: the units, or "-" for nothing.
  std::string run(Time now) {
    for (due = task->on_time(now); task->can_compute(); due = task->on_time(now)) compute(now);
    return sent_.empty() ? "-" : std::exchange(sent_, {});
  }

  PanelStore store;
  std::unique_ptr<WorkerTask> task;
  Time due = never;
  double flops = 0;

 private:
  void send(LinkId /*link*/, const Message& message, Topic /*topic*/) override {
    const auto& reply = std::get<Reply>(message);
    flops += reply.flops;
    sent_ += "[";
    for (const Result& result : reply.results) {
      EXPECT_EQ(result.block.values.as<double>()[0], result.unit + 1);
      sent_ += std::to_string(result.unit);
    }
    sent_ += "]";
  }
  void withdraw(LinkId /*link*/, Topic /*topic*/) override {}
  void trust(LinkId /*link*/) override {}
  void close(LinkId /*link*/) override {}
  Address open_port(LinkId /*master*/, const std::string& /*master_host*/) override { return {}; }
  LinkId call(const Address& /*address*/) override { return 0; }

  ComputeContext context_;
  PeerLinks peers_{*this};
  MasterLink master_{*this};
  TimeSheet time_sheet_;
  SlabSums sums_{peers_, master_};
  std::string sent_;
};

TEST_F(RoundTaskTest, OversleepingDoesNotAddUp) {
  hold({1, 2, 3});
  start({1, 2, 3});
  EXPECT_EQ(run(0), "-");
  EXPECT_EQ(due, 1);
  EXPECT_EQ(run(1.4), "[1]");
  EXPECT_EQ(due, 2);
  EXPECT_EQ(run(3), "[2][3]");
}

TEST_F(RoundTaskTest, ACancelEndsTheWaitAndIsReported) {
  hold({1, 2});
  start({1, 2}, {4, 10});
  EXPECT_EQ(run(0), "-");
  steer(Steer{0, {1}, {}}, 5);
  EXPECT_EQ(run(5), "-");
  EXPECT_EQ(due, 15);
  steer(Steer{0, {2}, {}}, 7.5);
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
  steer(Steer{0, {}, {2}}, 9);
  EXPECT_EQ(run(9), "-");
  EXPECT_EQ(due, 10);
}

TEST_F(RoundTaskTest, UnitsThatGoFirstFollowTheRunningOneInTheirOrder) {
  hold({1, 2, 3, 4});
  start({1, 2});
  EXPECT_EQ(run(0), "-");
  steer(Steer{.append = {4, 3}, .goes_first = true}, 0.5);
  EXPECT_EQ(run(1), "[1]");
  EXPECT_EQ(run(2), "[4]");
  EXPECT_EQ(run(3), "[3]");
  EXPECT_EQ(run(4), "[2]");
}

TEST_F(RoundTaskTest, QuickResultsShareAReply) {
  hold({1, 2, 3});
  start({1, 2, 3}, {});
  EXPECT_EQ(run(0), "[123]");
}

TEST_F(RoundTaskTest, WithoutAPaceSlownessStretchesTheMeasuredTime) {
  hold({1});
  start({1}, {0, 5});
  compute(0);
  EXPECT_EQ(run(0.25), "-");
  EXPECT_EQ(due, 1.25);
}

TEST_F(RoundTaskTest, ACancelIsAnsweredInTheMiddleOfASlice) {
  hold({1});
  start({1}, {});
  const std::shared_ptr<PacedWork> work = task->next_work();
  work->begin_slice(0);
  steer(Steer{0, {1}, {}}, 30);
  EXPECT_EQ(run(30), "[]");
  work->advance();
  work->end_slice();
  EXPECT_EQ(run(60), "-");
}

TEST_F(RoundTaskTest, AWorkerWithoutUnitsSaysThatItIsThere) {
  start({});
  EXPECT_EQ(run(0), "[]");
  EXPECT_EQ(run(1), "-");
}

}  // namespace
}  // namespace firstk::test
