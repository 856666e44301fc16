#include "tests/support/engines.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>

#include <csignal>

#include "firstk/cluster.h"
#include "lib/base/descriptor.h"
#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"

namespace firstk::test {
namespace {

struct EngineCase {
  std::string name;
  std::string launch;
};

/// A process that is not our child.
class Watched {
 public:
  explicit Watched(pid_t pid)
      : pid_(pid), handle_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))) {}

  void signal(int number) const { kill(pid_, number); }

  [[nodiscard]] bool ends() const {
    // Less than the minute after which a worker gives up on its master by itself.
    constexpr int patience_in_ms = 45'000;
    pollfd ended{handle_.get(), POLLIN, 0};
    return handle_ && poll(&ended, 1, patience_in_ms) == 1;
  }

  [[nodiscard]] std::string variable(const std::string& name) const {
    const std::string all = '\0' + read_file(fmt::format("/proc/{}/environ", pid_));
    const std::size_t found = all.find('\0' + name + '=');
    if (found == std::string::npos) return {};
    const std::size_t start = found + name.size() + 2;
    return all.substr(start, all.find('\0', start) - start);
  }

 private:
  pid_t pid_;
  Descriptor handle_;
};

class Engine : public MatmulFiles, public testing::WithParamInterface<EngineCase> {
 protected:
  void SetUp() override {
    const std::string reason = reason_to_skip(GetParam().launch);
    if (!reason.empty()) GTEST_SKIP() << reason;
  }

  Program launch(std::vector<std::string> options) {
    options.insert(options.end(), {"--launch", GetParam().launch, "--workers", "3", "--verbose"});
    return Program(matmul(options), engine_environment());
  }

  /// Without spare workers, the job cannot start before all have joined.
  Program launch_endless() { return launch({"--pace", "1e-9", "--tolerate", "0"}); }

  static std::vector<Watched> await_workers(Program& master) {
    std::vector<Watched> workers;
    while (workers.size() < 3) workers.emplace_back(master.await_workers(1)[0]);
    return workers;
  }

  void expect_no_worker_after(int signal, int status) {
    Program master = launch_endless();
    const std::vector<Watched> workers = await_workers(master);
    // Only the engine can end one that does not see its connection close.
    workers[0].signal(SIGSTOP);
    kill(master.pid(), signal);
    EXPECT_EQ(master.finish(), status);
    for (const Watched& worker : workers) EXPECT_TRUE(worker.ends());
  }
};

TEST_P(Engine, RunsAJobAndEndsEvenAFrozenWorker) {
  Program master = launch({"--pace", "1e-4", "--tolerate", "1"});
  const std::vector<Watched> workers = await_workers(master);
  workers[0].signal(SIGSTOP);
  ASSERT_EQ(master.finish(), 0) << master.errors();
  EXPECT_TRUE(product_is_right());
  EXPECT_TRUE(contains(master.errors(), {"listening on 127.0.0.1:"}));
  for (const Watched& worker : workers) EXPECT_TRUE(worker.ends());
}

// The pace leaves the survivors more work than an engine takes to end them.
TEST_P(Engine, KeepsTheOthersWhenAWorkerIsKilled) {
  Program master = launch({"--pace", "1.5e-5"});
  await_workers(master)[1].signal(SIGKILL);
  master.await("lost worker 1");
  ASSERT_EQ(master.finish(), 0) << master.errors();
  EXPECT_TRUE(product_is_right());
}

TEST_P(Engine, PutsTheSecretOnNoCommandLine) {
  Program master = launch_endless();
  const std::string secret = await_workers(master)[0].variable("FIRSTK_SECRET");
  ASSERT_EQ(secret.size(), 32);
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    const std::string command_line = read_file(process.path() / "cmdline");
    EXPECT_EQ(command_line.find(secret), std::string::npos) << command_line;
  }
}

TEST_P(Engine, EndsTheWorkersOfAnInterruptedMaster) { expect_no_worker_after(SIGINT, 130); }

TEST_P(Engine, EndsTheWorkersOfAKilledMaster) { expect_no_worker_after(SIGKILL, -SIGKILL); }

TEST_P(Engine, ReportsAWorkerProgramThatIsMissing) {
  for (const auto& [name, value] : engine_environment()) setenv(name.c_str(), value.c_str(), 1);
  const auto multiply = [&] {
    Cluster cluster(
        {.workers = 2, .launch = GetParam().launch, .worker_command = {folder.path("absent")}});
    std::ignore = cluster.multiply(Eigen::MatrixXd::Ones(4, 4), Eigen::MatrixXd::Ones(4, 4));
  };
  EXPECT_TRUE(fails_with<RunError>(multiply, {"no worker joined", "absent"}));
}

// Like ssh, the template passes on no environment and hands its words to a second shell.
INSTANTIATE_TEST_SUITE_P(, Engine,
                         testing::Values(EngineCase{"Slurm", "slurm"}, EngineCase{"Mpi", "mpi"},
                                         EngineCase{"Template", "env -i sh -c '{command}'"}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace firstk::test
