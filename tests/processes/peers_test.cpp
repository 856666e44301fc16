#include <fmt/format.h>
#include <gtest/gtest.h>

#include <csignal>
#include <deque>

#include "lib/wire/address.h"
#include "master/jobs/train/train.h"
#include "master/launch/tcp_runtime.h"
#include "tests/support/namespaces.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

class Peers : public testing::TestWithParam<TrainOptions> {
 protected:
  void expect_optimum(Session& session, const TrainOptions& options) const {
    Simulation reference({.workers = 1});
    const double optimum = train(reference.session, data, {}).objective;
    EXPECT_NEAR(train(session, data, options).objective / optimum, 1,
                options.solver == "admm" ? 1e-5 : 0.02);
  }

  Random random{4};
  LabelledData data = random_data({2000, 5}, Loss::logistic, random);
};

INSTANTIATE_TEST_SUITE_P(
    , Peers,
    testing::Values(TrainOptions{.scheme = "ssp", .steps = 200},
                    TrainOptions{.scheme = "flexrr", .steps = 200},
                    TrainOptions{.scheme = "elastic-bsp", .steps = 200},
                    TrainOptions{
                        .solver = "sgd", .scheme = "bsp", .allreduce = "2d-hra", .steps = 200},
                    TrainOptions{.solver = "admm"}),
    [](const auto& each) {
      std::string name = each.param.solver + each.param.scheme;
      std::erase(name, '-');
      return name;
    });

TEST_P(Peers, FinishWhenOneWorkerIsKilledAndAnotherFrozen) {
  Session session(Settings({.workers = 6, .timeout = 4}), tcp_runtime());
  const std::vector<Report::Worker> workers = session.report().workers;
  TrainOptions options = GetParam();
  options.on_step = [&](const TrainProgress& progress) {
    if (progress.step != 2) return;
    kill(static_cast<pid_t>(workers[0].pid), SIGKILL);
    kill(static_cast<pid_t>(workers[3].pid), SIGSTOP);
  };
  expect_optimum(session, options);
  EXPECT_EQ(session.report().workers[0].state, "lost");
  // The cluster is still good for a job in rounds.
  expect_optimum(session, {});
}

TEST_P(Peers, ReachEachOtherOnSeveralMachines) {
  in_own_network([&] {
    const Machine machine(1);
    std::string warnings;
    ClusterOptions cluster{
        .workers = 4, .threads = 1, .listen = "0.0.0.0:0", .secret = "the right long secret"};
    cluster.on_log = [&](LogLevel level, std::string_view text) {
      if (level == LogLevel::warning) warnings += text;
    };
    Session session(Settings(cluster), tcp_runtime());
    const auto worker = [&](const std::string& host) {
      return std::vector<std::string>{"worker",
                                      Address{host, Address::parse(session.address()).port}.text()};
    };
    const std::map<std::string, std::string> secret{{"FIRSTK_SECRET", "the right long secret"}};
    std::deque<Program> workers;
    workers.emplace_back(worker(machine.gateway()), secret, machine.command(firstk_program()));
    workers.emplace_back(worker(machine.gateway()), secret, machine.command(firstk_program()));
    workers.emplace_back(worker(machine.gateway()), secret);
    workers.emplace_back(worker("127.0.0.1"), secret);
    for (Program& each : workers) each.await("joined");
    expect_optimum(session, GetParam());
    const auto lock = session.lock();  // The session's own thread logs too.
    EXPECT_EQ(warnings.find("no link"), std::string::npos) << warnings;
  });
}

TEST(Relays, CarryTheSumsOfMachinesThatReachOnlyTheMaster) {
  in_own_network([] {
    const std::string secret = "the right long secret";
    Session session(
        Settings(
            {.workers = 2, .tolerate = 0, .threads = 1, .listen = "0.0.0.0:0", .secret = secret}),
        tcp_runtime());
    std::deque<Machine> machines;
    std::deque<Program> workers;
    for (const int number : {1, 2}) {
      const Machine& machine = machines.emplace_back(number);
      const Address master{machine.gateway(), Address::parse(session.address()).port};
      workers.emplace_back(std::vector<std::string>{"worker", master.text()},
                           std::map<std::string, std::string>{{"FIRSTK_SECRET", secret}},
                           machine.command(firstk_program()));
    }
    Random random{4};
    const LabelledData data = random_data({200, 5}, Loss::logistic, random);
    EXPECT_TRUE(train(session, data, {.solver = "admm"}).converged);
    EXPECT_EQ(session.report().events.at(0).kind, "relayed");
  });
}

}  // namespace
}  // namespace firstk::test
