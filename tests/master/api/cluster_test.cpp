#include <firstk/firstk.h>
#include <gtest/gtest.h>

#include <thread>

#include "tests/support/errors.h"

namespace firstk::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

double error(const MatrixXd& result, const MatrixXd& a, const MatrixXd& b) {
  const MatrixXd expected = a.lazyProduct(b);
  return (result - expected).norm() / expected.norm();
}

TEST(Cluster, MultipliesMatricesAndExpressions) {
  Cluster cluster({.workers = 3, .straggle = {"dead:workers=1,from=1"}});
  const MatrixXd a = MatrixXd::Random(50, 30);
  const MatrixXd b = MatrixXd::Random(30, 7);
  EXPECT_LT(error(cluster.multiply(a, b), a, b), 1e-13);
  EXPECT_LT(error(cluster.multiply(a.transpose(), a), a.transpose(), a), 1e-13);
  EXPECT_LT(error(cluster.multiply(a.block(3, 0, 9, 30), 2 * b), a.block(3, 0, 9, 30), 2 * b),
            1e-13);
  const VectorXd y = cluster.multiply(a, b.col(2), {.scheme = "mds"});
  EXPECT_LT(error(y, a, b.col(2)), 1e-13);
  EXPECT_EQ(cluster.multiply(MatrixXd(0, 30), b).cols(), 7);
  EXPECT_EQ(cluster.report().round_seconds.size(), 5);
}

TEST(Cluster, ResultsFollowTheTypesOfTheFactors) {
  Cluster cluster({.workers = 2});
  Eigen::MatrixXi whole(2, 2);
  whole << 2'000'000'000, 0, 1, -3;
  const Eigen::Matrix<std::int64_t, Eigen::Dynamic, Eigen::Dynamic> square =
      cluster.multiply(whole, whole);
  EXPECT_EQ(square(0, 0), 4'000'000'000'000'000'000);
  EXPECT_EQ(square(1, 0), 1'999'999'997);

  const Eigen::MatrixXf single = Eigen::MatrixXf::Constant(2, 2, 1.5F);
  const Eigen::MatrixXf product = cluster.multiply(single, single);
  EXPECT_EQ(product(1, 0), 4.5F);

  Eigen::SparseMatrix<double> sparse(3, 2);
  sparse.insert(2, 0) = 2;
  sparse.insert(0, 1) = 5;
  const Eigen::SparseMatrix<double> gram = cluster.multiply(sparse, sparse.transpose());
  EXPECT_EQ(gram.nonZeros(), 2);
  EXPECT_EQ(gram.coeff(0, 0), 25);
  const MatrixXd mixed = cluster.multiply(sparse, single);
  EXPECT_EQ(mixed(2, 1), 3);
  const VectorXd y = cluster.distribute(sparse) * VectorXd::Ones(2);
  EXPECT_EQ(y(0), 5);
}

TEST(CodedMatrix, IsSentOnceAndOutlivesItsClusterObject) {
  const MatrixXd a = MatrixXd::Random(400, 300);
  const MatrixXd x = MatrixXd::Random(300, 3);
  auto cluster = std::make_unique<Cluster>(ClusterOptions{.workers = 4, .tolerate = 1});
  const CodedMatrix m = cluster->distribute(MatrixXd(a));
  for (int round = 0; round < 10; ++round) EXPECT_LT(error(m * x.col(0), a, x.col(0)), 1e-13);
  EXPECT_LT(cluster->report().bytes_to_workers, 2 * a.size() * sizeof(double));
  cluster.reset();
  EXPECT_EQ(m.rows(), 400);
  EXPECT_LT(error(m * x, a, x), 1e-13);
}

TEST(CodedMatrix, ServesSeveralThreadsInTurn) {
  Cluster cluster({.workers = 3});
  const auto work = [&] {
    const MatrixXd a = MatrixXd::Identity(40, 40) * 2;
    const CodedMatrix m = cluster.distribute(a);
    for (int round = 0; round < 50; ++round) {
      EXPECT_NEAR((m * VectorXd::Constant(40, round)).sum(), 80 * round, 1e-9);
    }
  };
  const std::jthread other(work);
  work();
}

TEST(Cluster, StaysUsableAfterErrors) {
  struct Stop {};
  bool interrupt = true;
  Cluster cluster({.workers = 2, .pace = 0.001, .on_progress = [&](const Progress& progress) {
                     if (progress.stage == "multiplying" && std::exchange(interrupt, false))
                       throw Stop();
                   }});
  const MatrixXd a = MatrixXd::Random(100, 100);
  EXPECT_THROW((void)cluster.multiply(a, a), Stop);
  const CodedMatrix m = cluster.distribute(a);
  EXPECT_TRUE(fails_with<InputError>([&] { (void)(m * VectorXd::Ones(3)); }, {"100x100", "3x1"}));
  EXPECT_TRUE(fails_with<InputError>([&] { (void)(m * VectorXd::Constant(100, NAN)); }, {"NaN"}));
  EXPECT_LT(error(m * a.col(0), a, a.col(0)), 1e-13);
}

TEST(Cluster, RefusesOptionsThatCannotWork) {
  EXPECT_TRUE(
      fails_with<InputError>([] { Cluster({.workers = 2, .tolerate = 2}); }, {"from 0 to 1"}));
  EXPECT_TRUE(fails_with<RunError>([] { Cluster({.worker_command = {"no-such-program"}}); },
                                   {"no-such-program", "worker_command"}));
  Cluster cluster({.workers = 2, .worker_command = {"false"}});
  EXPECT_TRUE(fails_with<RunError>([&] { (void)cluster.multiply(MatrixXd(0, 0), MatrixXd(0, 0)); },
                                   {"exited with status 1"}));
}

}  // namespace
}  // namespace firstk::test
