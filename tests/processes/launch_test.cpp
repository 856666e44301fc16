#include <algorithm>
#include <thread>

#include "master/launch/tcp_runtime.h"
#include "master/session.h"
#include "tests/support/engines.h"
#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"
#include "tests/support/paths.h"

namespace firstk::test {
namespace {

class Launch : public MatmulFiles {
 protected:
  /// Runs a job that must end with `status`, and returns all that it says.
  std::string run(int status, std::vector<std::string> options,
                  const std::map<std::string, std::string>& environment = {}) {
    if (status != 0) options.emplace_back("--quiet");
    Program master(matmul(options), environment);
    EXPECT_EQ(master.finish(), status) << master.errors();
    if (status == 0) {
      EXPECT_TRUE(product_is_right());
    } else {
      EXPECT_EQ(std::count(master.errors().begin(), master.errors().end(), '\n'), 1);
    }
    return master.errors();
  }
};

TEST_F(Launch, AMissingEngineIsOneLine) {
  const std::map<std::string, std::string> no_programs{{"PATH", folder.root()}};
  EXPECT_TRUE(contains(run(1, {"--launch", "slurm"}, no_programs), {"cannot start srun", "PATH"}));
  EXPECT_TRUE(contains(run(1, {"--launch", "mpi"}, no_programs), {"cannot start mpirun", "PATH"}));
}

TEST_F(Launch, AFailingEngineIsQuotedInOneLine) {
  EXPECT_TRUE(contains(run(1, {"--launch", "printf 'no\\n----\\nroute\\n' >&2; exit 7; {command}"}),
                       {"no worker joined", "exited with status 7: no route;"}));
}

TEST_F(Launch, CommandsThatFailAreNotWaitedFor) {
  const std::string errors =
      run(0, {"--workers", "4", "--tolerate", "1", "--launch", "test {id} = 2 && {command}"});
  EXPECT_TRUE(contains(errors, {"lost worker 3 (launch command", "exited with status 1"}));
}

TEST_F(Launch, CommandsThatSshdDropsAreRunAgain) {
  // All but the first fail once, with the status of ssh.
  const std::string ssh =
      "test {id} != 0 && mkdir '" + folder.path("{id}") + "' && exit 255; {command}";
  EXPECT_FALSE(contains(run(0, {"--workers", "4", "--tolerate", "0", "--launch", ssh}), {"lost"}));
  EXPECT_TRUE(std::filesystem::exists(folder.path("3")));
}

TEST_F(Launch, SshIsNotRunAgainAndAgainWhereNoneGetsThrough) {
  EXPECT_TRUE(
      contains(run(1, {"--timeout", "3600", "--launch", "echo denied >&2; exit 255; {command}"}),
               {"no worker joined", "status 255: denied"}));
}

TEST_F(Launch, AnEngineThatStillRunsAtTheTimeoutIsQuoted) {
  const auto wait_in_vain = [&] {
    const std::string written = folder.path("written");
    Session session(Settings({.workers = 1,
                              .launch = "echo 'queued\x1b' >&2; touch '" + written +
                                        "'; tail -f /dev/null; {command}",
                              .timeout = 0.05}),
                    tcp_runtime());
    while (!std::filesystem::exists(written)) std::this_thread::yield();
    session.await_all_workers();
  };
  EXPECT_TRUE(
      fails_with<RunError>(wait_in_vain, {"never joined", "is still running: queued\\x1b"}));
}

TEST_F(Launch, WithAllWorkersDeadTheRunFails) {
  Program master(
      matmul({"--workers", "2", "--straggle", "dead:workers=2", "--launch", "{command}"}));
  EXPECT_TRUE(contains(master.await("error: "), {"no worker is left"}));
  EXPECT_EQ(master.finish(), 1);
}

TEST_F(Launch, ASecretMayHoldWhatAShellWouldExpand) {
  run(0, {"--launch", "env -i {command}"}, {{"FIRSTK_SECRET", R"(it's "$HOME" `id` \)"}});
}

TEST_F(Launch, ATemplateWithItsOwnProgramReadsTheSecretAndDialsTheAdvertisedHost) {
  const std::string dialled = folder.path("dialled");
  run(0, {"--listen", "127.0.0.1:0", "--advertise", "localhost", "--workers", "1", "--launch",
          "echo {address} > '" + dialled + "'; env -u FIRSTK_SECRET '" + firstk_program() +
              "' worker {address} --secret-file /dev/stdin"});
  EXPECT_TRUE(read_file(dialled).starts_with("localhost:"));
}

TEST_F(Launch, AnAllocationSetsTheDefaultOfWorkers) {
  EXPECT_TRUE(
      contains(run(0, {"--launch", "{command}"}, {{"SLURM_NTASKS", "3"}}), {"for 3 workers"}));
  EXPECT_TRUE(contains(run(0, {"--launch", "{command}", "--workers", "1"}, {{"SLURM_NTASKS", "3"}}),
                       {"for 1 worker"}));
}

TEST_F(Launch, RefusesOptionsThatCannotWork) {
  EXPECT_TRUE(contains(run(2, {"--launch", "slrum"}), {"'slrum'", "{command}"}));
  EXPECT_TRUE(contains(run(2, {"--advertise", "localhost"}), {"no effect"}));
  EXPECT_TRUE(contains(
      run(2, {"--launch", "{command}", "--listen", "127.0.0.1:0", "--advertise", "localhost:1"}),
      {"bare host"}));
  EXPECT_TRUE(contains(
      run(2, {"--launch", "slurm"}, {{"SLURM_JOB_NUM_NODES", "2"}, {"PATH", folder.root()}}),
      {"2 nodes", "--listen"}));
}

class Slurm : public Launch {
 protected:
  void SetUp() override {
    const std::string reason = reason_to_skip("slurm");
    if (!reason.empty()) GTEST_SKIP() << reason;
  }
};

TEST_F(Slurm, ARefusalIsQuotedInOneLine) {
  EXPECT_TRUE(contains(run(1, {"--launch", "slurm"}, {{"SLURM_PARTITION", "absent"}}),
                       {"srun exited with status 1", "invalid partition"}));
}

TEST_F(Slurm, WorkersStartFromInsideAStepThatHoldsTheAllocation) {
  Program master(
      matmul({"--launch", "slurm", "--workers", "2", "--threads", "1", "--timeout", "20"}), {},
      {"srun", "--ntasks=1", "--cpus-per-task=2", firstk_program()});
  ASSERT_EQ(master.finish(), 0) << master.errors();
  EXPECT_TRUE(product_is_right());
}

TEST_F(Slurm, TheExampleTrainsWithAWorkerForEachTask) {
  const std::string data =
      folder.write("data.svm", "1 1:2\n0 1:-1\n1 1:1\n0 1:0.5\n1 1:0\n0 1:-3\n");
  const std::string model = folder.path("model.json");
  const std::string log = folder.path("log");
  const std::filesystem::path program = firstk_program();
  const char* path = std::getenv("PATH");
  ChildProcess sbatch({{"sbatch", "--wait", "--ntasks=3", "--output=" + log,
                        example_path("train.sbatch"), data, model, "--tolerate", "0"},
                       {{"PATH", program.parent_path().string() + ":" + (path ? path : "")}}});
  ASSERT_EQ(sbatch.wait(), 0) << read_file(log);
  EXPECT_TRUE(contains(read_file(log), {"for 3 workers", "worker 2 (pid"}));
  EXPECT_TRUE(contains(read_file(model), {"logistic"}));
}

}  // namespace
}  // namespace firstk::test
