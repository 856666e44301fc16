#include <fcntl.h>
#include <unistd.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "firstk/report.h"
#include "lib/io/matrix_file.h"
#include "lib/matrix/reductions.h"
#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"
#include "tests/support/paths.h"

extern "C" int openblas_get_parallel();

namespace firstk::test {
namespace {

class Matmul : public MatmulFiles {
 protected:
  static void expect_refusal(const std::vector<std::string>& arguments,
                             std::initializer_list<std::string_view> cause) {
    Program program(arguments);
    EXPECT_EQ(program.finish(), 2) << program.errors();
    EXPECT_TRUE(contains(program.errors(), cause));
    EXPECT_EQ(std::count(program.errors().begin(), program.errors().end(), '\n'), 1)
        << program.errors();
  }
};

TEST_F(Matmul, WritesTheProductAndWithQuietNothingElse) {
  Program program(matmul({"--quiet"}));
  EXPECT_EQ(program.finish(), 0);
  EXPECT_EQ(program.errors() + program.output(), "");
  EXPECT_TRUE(product_is_right());
}

TEST_F(Matmul, NoVerifyGivesTheProductWithoutClaimingACheck) {
  Program program(matmul({"--no-verify"}));
  EXPECT_EQ(program.finish(), 0);
  EXPECT_TRUE(contains(program.errors(), {"120x5 float64 product in"}));
  EXPECT_TRUE(product_is_right());
}

TEST_F(Matmul, ThreadsReachLocalWorkers) {
  EXPECT_EQ(Program(matmul({"--threads", "3"})).finish(), 0);
  EXPECT_TRUE(product_is_right());
  Program endless(matmul({"--threads", "3", "--pace", "1e-9", "--verbose"}));
  const std::string pid = std::to_string(endless.await_workers(1)[0]);
  EXPECT_TRUE(contains(read_file("/proc/" + pid + "/environ"), {"OPENBLAS_NUM_THREADS=3"}));
}

TEST_F(Matmul, ThreadsReachWorkersStartedByHand) {
  if (openblas_get_parallel() != 1) GTEST_SKIP() << "this OpenBLAS keeps no threads to count";
  const auto threads_with = [&](const std::string& threads) {
    Program master(matmul({"--listen", "127.0.0.1:0", "--workers", "3", "--threads", threads}));
    Program worker({"worker", master.await_address()}, {{"OPENBLAS_NUM_THREADS", "1"}});
    worker.await("joined");
    const std::string tasks = "/proc/" + std::to_string(worker.pid()) + "/task";
    return std::distance(std::filesystem::directory_iterator(tasks), {});
  };
  EXPECT_EQ(threads_with("3") - threads_with("1"), 2);
}

TEST_F(Matmul, TransposesPowersAndPrintsWithoutAnOutputFile) {
  const auto path =
      save(folder.path("M.mtx"), dense_block(2, 2, std::vector<std::int64_t>{1, 2, 0, 1}));
  Program program({"matmul", path, path, "--transpose-a", "--transpose-b", "--power", "4"});
  EXPECT_EQ(program.finish(), 0);
  EXPECT_EQ(program.output(), "%%MatrixMarket matrix array integer general\n2 2\n1\n10\n0\n1\n");
}

TEST_F(Matmul, OneDimensionalArraysActAsInNumPy) {
  const Block x = random_block({120, 1}, random);
  const std::string x_path = save(folder.path("x.npy"), x, true);
  EXPECT_EQ(Program({"matmul", a_path, x_path, "-o", c_path}).finish(), 0);
  EXPECT_TRUE(open_matrix(c_path).one_dimensional);
  EXPECT_TRUE(ReferenceProduct(a, x).matches(load(c_path)));
  EXPECT_EQ(Program({"matmul", x_path, b_path, "-o", c_path}).finish(), 0);
  EXPECT_TRUE(open_matrix(c_path).one_dimensional);
  EXPECT_EQ(load(c_path).rows, 5);
  EXPECT_EQ(
      Program({"matmul", x_path, x_path, "--transpose-a", "--transpose-b", "-o", c_path}).finish(),
      0);
  EXPECT_EQ(load(c_path).entries(), 1);

  const std::string row = save(folder.path("row.npy"), random_block({1, 4}, random));
  expect_refusal({"matmul", x_path, row}, {"1-D", "1x120", "1x4", "check the matrices"});
  expect_refusal({"matmul", b_path, x_path}, {"120x5", "120x1", "--transpose-a"});
}

TEST_F(Matmul, SummaryReportAndTraceNameSlowAndLostWorkers) {
  Program program(matmul({"--workers", "5", "--tolerate", "2", "--pace", "0.0001", "--straggle",
                          "slow:workers=1,factor=50", "--straggle", "dead:workers=1", "--report",
                          folder.path("r.json"), "--trace", folder.path("t.json")}));
  ASSERT_EQ(program.finish(), 0);
  EXPECT_TRUE(product_is_right());
  const Report report = Report::from_json(read_file(folder.path("r.json")));
  ASSERT_FALSE(report.events.empty());
  const auto slow = std::find_if(report.workers.begin(), report.workers.end(),
                                 [](const Report::Worker& worker) { return worker.slow; });
  ASSERT_NE(slow, report.workers.end());
  EXPECT_TRUE(
      contains(program.errors(), {"lost: worker " + std::to_string(report.events.back().worker),
                                  "slow: worker " + std::to_string(slow->id)}));
  EXPECT_GT(report.bytes_to_workers, a.bytes());
  EXPECT_GT(nlohmann::json::parse(read_file(folder.path("t.json"))).at("traceEvents").size(), 10);
}

TEST_F(Matmul, ShowsAProgressBarOnlyOnATerminal) {
  std::vector<std::string> arguments = matmul({"--pace", "0.0002", "--workers", "2"});
  Program piped(arguments);
  EXPECT_EQ(piped.finish(), 0);
  EXPECT_EQ(piped.errors().find('\r'), std::string::npos);

  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  ASSERT_EQ(unlockpt(terminal), 0);
  arguments.insert(arguments.begin(), firstk_program());
  ChildProcess::Launch launch{arguments};
  launch.environment["TERM"] = "xterm";
  launch.error_path = ptsname(terminal);
  ChildProcess shown(launch);
  std::string screen;
  for (char next = 0; read(terminal, &next, 1) == 1;) screen += next;
  close(terminal);
  EXPECT_EQ(shown.wait(), 0);
  EXPECT_TRUE(contains(screen, {"multiplying [", "%", "verified"}));
}

TEST_F(Matmul, BadInputGivesOneLineWithTheCause) {
  const std::string missing = folder.path("missing.npy");
  const std::string bad =
      save(folder.path("bad.npy"),
           make_block({120, 120}, [](auto i, auto j) { return i == 4 && j == 6 ? NAN : 1.0; }));
  const ReservedPort taken(true);
  expect_refusal({"matmul", b_path, a_path}, {"120x5", "120x120", "--transpose-a"});
  expect_refusal({"matmul", bad, b_path, "--transpose-a", "-o", c_path},
                 {bad, "NaN at row 5, column 7"});
  expect_refusal({"matmul", a_path, missing}, {missing});
  expect_refusal({"matmul", a_path, b_path, "-o", folder.path("no/C.npy")}, {"no/C.npy"});
  expect_refusal({"matmul", a_path, b_path, "-o", folder.path("C.xls")}, {".npy", ".mtx"});
  expect_refusal(matmul({"--listen", taken.address()}), {taken.address(), "in use"});
  EXPECT_EQ(files_in_folder(), 3);
}

TEST_F(Matmul, AnOutputWithoutRoomIsRefusedFromTheHeadersAlone) {
  const std::string path = folder.write(
      "S.mtx",
      "%%MatrixMarket matrix coordinate real general\n2000000000 2000000000 1\nnot read\n");
  expect_refusal({"matmul", path, path, "-o", c_path, "--verbose"}, {c_path, "write it as .mtx"});

  const OutputFile file(c_path);
  if (!file.free_space()) return;
  EXPECT_TRUE(fails_with<InputError>(
      [&] { require_room(file, MatrixFormat::npy, {max_dimension, max_dimension}); },
      {c_path, "another disk"}));
}

TEST_F(Matmul, BadOptionsGiveOneLineWithTheCause) {
  expect_refusal({}, {"matmul"});
  expect_refusal({"matmul", a_path}, {"B is required"});
  expect_refusal(matmul({"--bogus"}), {"--bogus"});
  expect_refusal(matmul({"--scheme", "fast"}), {"fast", "steered"});
  expect_refusal(matmul({"--workers", "0"}), {"--workers"});
  expect_refusal(matmul({"--workers", "two"}), {"--workers", "two"});
  expect_refusal(matmul({"--seed", "-1"}), {"--seed"});
  expect_refusal(matmul({"--threads", "0"}), {"--threads"});
  expect_refusal(matmul({"--pace", "0"}), {"--pace"});
  expect_refusal(matmul({"--listen", "7070"}), {"HOST:PORT"});
  expect_refusal(matmul({"--listen", "0.0.0.0:0"}), {"needs a secret"});
  expect_refusal(matmul({"--report", c_path}), {"two outputs"});
  expect_refusal({"matmul", b_path, b_path, "--transpose-a", "--power", "2"}, {"square"});
}

TEST_F(Matmul, GramMatricesOfPublicDataMatchTheReference) {
  const auto data = public_data();
  if (!data) GTEST_SKIP() << no_public_data;
  const auto reference = nlohmann::json::parse(read_file(*data / "reference.json")).at("matrices");
  const std::string gram = folder.path("gram.mtx");
  int checked = 0;
  for (const auto& file : std::filesystem::directory_iterator(*data / "mtx")) {
    Program program({"matmul", file.path(), file.path(), "--transpose-a", "-o", gram, "--workers",
                     "4", "--straggle", "dead:workers=1"});
    ASSERT_EQ(program.finish(), 0) << program.errors();
    const double expected =
        reference.at("mtx/" + file.path().filename().string()).at("frobenius_AtA");
    EXPECT_NEAR(frobenius_norm(load(gram)) / expected, 1, 1e-12) << file.path();
    ++checked;
  }
  EXPECT_GE(checked, 8);
}

}  // namespace
}  // namespace firstk::test
