#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/resource.h>

#include <csignal>
#include <deque>

#include "firstk/report.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/program.h"

namespace firstk::test {
namespace {

/// A fit with four workers that are started by hand, and its result when nothing happens.
class ClusterLife : public testing::Test {
 protected:
  [[nodiscard]] std::vector<std::string> train(const std::vector<std::string>& options) const {
    std::vector<std::string> all{
        "train",     x,   "--labels", y,     "--solver", "sgd", "--steps", std::to_string(steps),
        "--workers", "4", "-o",       model, "--report", report};
    all.insert(all.end(), options.begin(), options.end());
    return all;
  }

  /// A step takes 4 ms or more.
  [[nodiscard]] std::vector<std::string> listening(std::vector<std::string> options = {}) const {
    options.insert(options.end(), {"--listen", port.address(), "--pace", "0.0002", "--verbose"});
    return train(options);
  }

  [[nodiscard]] std::vector<std::string> saving() const {
    return listening({"--checkpoint", saved, "--checkpoint-every", "0", "--resume"});
  }

  void start_workers(int count, const std::vector<std::string>& options = {}) {
    std::vector<std::string> arguments{"worker", port.address()};
    arguments.insert(arguments.end(), options.begin(), options.end());
    for (; count > 0; --count) workers.emplace_back(arguments);
  }

  void expect_the_unbroken_model(Program& master) {
    ASSERT_EQ(master.finish(), 0) << master.errors();
    const std::string text = read_file(model);
    figures = Report::from_json(read_file(report));
    ASSERT_EQ(Program(train({})).finish(), 0);
    EXPECT_EQ(text, read_file(model));
  }

  TempFolder folder;
  Random random{61};
  std::string x = save(folder.path("x.npy"), random_block({800, 8}, random));
  std::string y = save(folder.path("y.npy"), random_block({800, 1}, random), true);
  std::string model = folder.path("model.json");
  std::string report = folder.path("report.json");
  std::string saved = folder.path("saved");
  int steps = 200;
  ReservedPort port;
  std::deque<Program> workers;
  Report figures;
};

TEST_F(ClusterLife, FiftyKillsAndRestartsLeaveTheModelByteIdentical) {
  steps = 1000;
  Program master(listening());
  start_workers(4);
  master.await("step 1:");
  std::vector<std::size_t> living{0, 1, 2, 3};
  for (int count = 0; count < 50; ++count) {
    // The master is held meanwhile, so that the fit cannot end first on a busy machine.
    kill(master.pid(), SIGSTOP);
    kill(workers[std::exchange(living[random.below(4)], workers.size())].pid(), SIGKILL);
    start_workers(1, {"--verbose"});
    workers.back().await("dialling");
    kill(master.pid(), SIGCONT);
    workers.back().await("joined");
  }
  expect_the_unbroken_model(master);
  EXPECT_EQ(figures.workers.size(), 54);
}

TEST_F(ClusterLife, AWorkerLeavesOnSigtermAndStatusShowsIt) {
  steps = 1'000'000;
  Program master(listening());
  start_workers(4);
  master.await("step 1:");
  workers[0].await("joined");
  kill(workers[0].pid(), SIGTERM);
  EXPECT_EQ(workers[0].finish(), 0);
  EXPECT_TRUE(contains(master.await("firstk: lost "), {"it left"}));

  Program status({"status", port.address()});
  ASSERT_EQ(status.finish(), 0) << status.errors();
  EXPECT_TRUE(
      contains(status.output(), {"training", "lost", "alive", std::to_string(workers[3].pid())}));
  Program stranger({"status", port.address()}, {{"FIRSTK_SECRET", "guess"}});
  EXPECT_EQ(stranger.finish(), 1);
  EXPECT_EQ(stranger.output(), "");
}

TEST_F(ClusterLife, WorkersWithKeepServeOneJobAfterAnother) {
  steps = 20;
  start_workers(4, {"--keep"});
  for (int job = 0; job < 2; ++job) {
    Program master(listening());
    expect_the_unbroken_model(master);
  }
  for (Program& worker : workers) {
    kill(worker.pid(), SIGTERM);
    EXPECT_EQ(worker.finish(), 0);
  }
}

TEST_F(ClusterLife, AMasterKilledAtAnyInstantResumesToTheSameModel) {
  steps = 600;
  start_workers(4);
  for (int life = 0; life < 4; ++life) {
    Program master(saving());
    for (std::size_t count = 1 + random.below(20); count > 0; --count)
      master.await("checkpoint after");
    kill(master.pid(), SIGKILL);
    ASSERT_EQ(master.finish(), -SIGKILL);
  }
  Program master(saving());
  expect_the_unbroken_model(master);
  EXPECT_LT(figures.round_seconds.size(), steps);
}

TEST_F(ClusterLife, AMasterWithAnEmptyDiskResumesFromTheWorkersThatAreLeft) {
  steps = 600;
  std::vector<std::string> command = saving();
  command.insert(command.end(), {"--scheme", "bsp", "--tolerate", "1"});
  Program first(command);
  start_workers(4);
  for (Program& worker : workers) worker.await("joined");
  first.await("checkpoint after step 30");
  kill(first.pid(), SIGINT);
  ASSERT_EQ(first.finish(), 130);
  std::filesystem::remove_all(saved);
  kill(workers[2].pid(), SIGKILL);

  Program second(command);
  start_workers(1);
  expect_the_unbroken_model(second);
  EXPECT_TRUE(contains(second.errors(), {"from the checkpoint on the workers"}));
  EXPECT_LE(figures.round_seconds.size(), steps - 30);
}

TEST_F(ClusterLife, AJobThatShrankResumesFromItsSurvivorsEvenAfterARefusal) {
  steps = 600;
  std::vector<std::string> command = saving();
  command.insert(command.end(), {"--timeout", "6"});
  Program first(command);
  start_workers(4);
  for (Program& worker : workers) worker.await("joined");
  first.await("checkpoint after");
  for (const int victim : {0, 1}) {
    kill(workers[victim].pid(), SIGKILL);
    first.await("lost worker");
  }
  kill(first.pid(), SIGINT);
  ASSERT_EQ(first.finish(), 130);
  std::filesystem::remove_all(saved);

  std::vector<std::string> mistyped = command;
  mistyped.insert(mistyped.end(), {"--l2", "0.5"});
  Program refused(mistyped);
  EXPECT_EQ(refused.finish(), 2);
  EXPECT_TRUE(contains(refused.errors(), {"on the workers", "--l2"}));
  Program second(command);
  expect_the_unbroken_model(second);
  EXPECT_TRUE(contains(second.errors(), {"from the checkpoint on the workers"}));
}

TEST_F(ClusterLife, WorkersThatStillHoldTheDataAreNotSentItAgain) {
  steps = 600;
  std::vector<std::string> command =
      listening({"--checkpoint", saved, "--resume", "--tolerate", "0"});
  Program first(command);
  start_workers(4);
  first.await("step 1:");
  kill(first.pid(), SIGINT);
  ASSERT_EQ(first.finish(), 130);
  EXPECT_TRUE(contains(first.errors(), {"saved step"}));

  Program second(command);
  expect_the_unbroken_model(second);
  for (const Report::Worker& worker : figures.workers) EXPECT_EQ(worker.share_bytes, 0);
}

TEST_F(ClusterLife, AFullDiskLosesNoEarlierCheckpoint) {
  steps = 1'000'000;
  Program master(saving());
  start_workers(4);
  master.await("checkpoint after step 3");
  const rlimit no_room{16, 16};
  ASSERT_EQ(prlimit(master.pid(), RLIMIT_FSIZE, &no_room, nullptr), 0);
  master.await("the earlier checkpoint stays");
  const std::string earlier = read_file(saved + "/checkpoint");
  for (int count = 0; count < 3; ++count) master.await("checkpoint after");
  EXPECT_EQ(read_file(saved + "/checkpoint"), earlier);
  kill(master.pid(), SIGKILL);

  Program resumed(train({"--checkpoint", saved, "--resume"}));
  EXPECT_GE(std::stoi(resumed.await("resuming after step ")), 3);
}

}  // namespace
}  // namespace firstk::test
