#include <fmt/format.h>

#include <csignal>

#include "lib/wire/local_worker.h"
#include "master/membership/slowness.h"
#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"

// Program::finish returns only once all workers have ended, since they share the master's
// standard error.

namespace firstk::test {
namespace {

class Lifetime : public MatmulFiles {
 protected:
  const std::vector<std::string> endless =
      matmul({"--workers", "3", "--pace", "1e-9", "--verbose"});
};

TEST_F(Lifetime, NoWorkerOutlivesAKilledMasterEvenIfStopped) {
  Program master(endless);
  kill(master.await_workers(3)[0], SIGSTOP);
  kill(master.pid(), SIGKILL);
  EXPECT_EQ(master.finish(), -SIGKILL);
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(Lifetime, AnInterruptKeepsTheOldOutput) {
  folder.write("C.npy", "old");
  Program master(endless);
  master.await_workers(3);
  kill(master.pid(), SIGINT);
  EXPECT_EQ(master.finish(), 130);
  EXPECT_EQ(read_file(c_path), "old");
}

TEST_F(Lifetime, WithAllWorkersDeadTheRunFailsAndWritesNothing) {
  Program master(matmul(
      {"--workers", "2", "--straggle", "dead:workers=2", "--report", folder.path("r.json")}));
  EXPECT_TRUE(contains(master.await("error: "), {"no worker is left", "worker 0", "worker 1"}));
  EXPECT_EQ(master.finish(), 1);
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(Lifetime, WithAllWorkersStoppedTheRunFailsAtTheTimeout) {
  Program master(matmul({"--workers", "2", "--pace", "1e-9", "--verbose", "--timeout", "3"}));
  for (const pid_t pid : master.await_workers(2)) kill(pid, SIGSTOP);
  EXPECT_TRUE(contains(master.await("error: "), {"no progress for 3 s", "worker 0", "worker 1"}));
  EXPECT_EQ(master.finish(), 1);
  EXPECT_EQ(files_in_folder(), 2);
}

TEST_F(Lifetime, WorkersStartedByHandJoinInEitherOrder) {
  const ReservedPort port;
  const std::string secret = folder.write("secret", "swordfish\n");
  Program early({"worker", port.address(), "--secret-file", secret, "--verbose"});
  early.await("dialling");
  Program master(matmul(
      {"--listen", port.address(), "--workers", "2", "--tolerate", "0", "--secret-file", secret}));
  early.await("joined");

  Program stranger({"worker", port.address()}, {{"FIRSTK_SECRET", "guess"}});
  EXPECT_EQ(stranger.finish(), 1);
  EXPECT_TRUE(contains(stranger.errors(), {"secrets differ"}));

  Program late({"worker", port.address(), "--threads", "2"}, {{"FIRSTK_SECRET", "swordfish"}});
  EXPECT_EQ(master.finish(), 0) << master.errors();
  EXPECT_TRUE(product_is_right());
  EXPECT_EQ(early.finish(), 0) << early.errors();
  EXPECT_EQ(late.finish(), 0) << late.errors();
}

TEST_F(Lifetime, TheSummaryTellsAWorkerFromItsReplacement) {
  const std::vector<std::string> dead{"dead:from=2"};
  const std::string victim = Slowness(dead, 2, 0).slowdown(0, 2) == never ? "0" : "1";
  Program master(matmul({"--listen", "127.0.0.1:0", "--workers", "2", "--tolerate", "0", "--scheme",
                         "uncoded", "--power", "4", "--straggle", dead[0]}));
  const std::vector<std::string> worker{"worker", master.await_address()};
  const Program first(worker, {{worker_id_variable, victim}});
  master.await("joined");
  kill(first.pid(), SIGKILL);
  master.await("lost");
  const Program replacement(worker, {{worker_id_variable, victim}});
  master.await("joined");
  const Program other(worker);

  EXPECT_TRUE(contains(master.await("verified"), {"on 2 workers"}));
  EXPECT_TRUE(contains(master.await("lost: "), {fmt::format("pid {} ", first.pid()), "round 0"}));
  EXPECT_TRUE(
      contains(master.await("lost: "), {fmt::format("pid {} ", replacement.pid()), "round 2"}));
}

TEST_F(Lifetime, AWorkerEndsWithAnErrorWhenItsMasterDies) {
  Program master(matmul({"--listen", "127.0.0.1:0", "--workers", "2"}));
  Program worker({"worker", master.await_address(), "--no-redial"});
  worker.await("joined");
  kill(master.pid(), SIGKILL);
  EXPECT_EQ(worker.finish(), 1);
  EXPECT_TRUE(contains(worker.errors(), {"lost the master"}));
}

TEST_F(Lifetime, ALocalWorkerEndsSilentlyWhenItsMasterIsInterrupted) {
  Program master(matmul({"--listen", "127.0.0.1:0", "--workers", "2"}));
  // As our child it is not killed with the master, so it always sees the connection close.
  Program worker({"worker", master.await_address()}, {{worker_id_variable, "0"}});
  master.await("joined");
  kill(master.pid(), SIGINT);
  EXPECT_EQ(worker.finish(), 0);
  EXPECT_EQ(worker.errors(), "");
}

TEST_F(Lifetime, NeitherSideWaitsForEverForTheOther) {
  const ReservedPort port;
  Program worker({"worker", port.address(), "--timeout", "0.1"});
  EXPECT_EQ(worker.finish(), 1);
  EXPECT_TRUE(contains(worker.errors(), {"no master", port.address()}));
  Program master(matmul({"--listen", port.address(), "--workers", "2", "--timeout", "0.1"}));
  EXPECT_EQ(master.finish(), 1);
  EXPECT_TRUE(contains(master.errors(), {"worker 1 (never joined)"}));
}

}  // namespace
}  // namespace firstk::test
