// The largest eigenvalue of a matrix that lives on eight workers, two of which die on the way.

#include <firstk/firstk.h>

#include <cmath>
#include <cstdio>

int main() try {
  // Entries min(i, j), counting from 1. Its eigenvalues are known in closed form.
  constexpr int size = 600;
  Eigen::MatrixXd a = Eigen::MatrixXd::NullaryExpr(size, size, [](Eigen::Index i, Eigen::Index j) {
    return static_cast<double>(std::min(i, j) + 1);
  });
  const double exact = 0.25 / std::pow(std::sin(M_PI / (4 * size + 2)), 2);

  firstk::Cluster cluster({.workers = 8, .tolerate = 2, .straggle = {"dead:workers=2,from=5"}});
  const firstk::CodedMatrix m = cluster.distribute(std::move(a));  // Sent once.

  Eigen::VectorXd x = Eigen::VectorXd::Ones(size).normalized();
  double eigenvalue = 0;
  for (int step = 0; step < 20; ++step) {
    const Eigen::VectorXd y = m * x;  // One round.
    eigenvalue = x.dot(y);
    x = y.normalized();
  }

  std::printf("largest eigenvalue %.6f, exactly %.6f\n", eigenvalue, exact);
  for (const firstk::Report::Event& event : cluster.report().events) {
    std::printf("worker %d: %s in round %ld\n", event.worker, event.kind.c_str(), event.round);
  }
  return std::abs(eigenvalue - exact) < 1e-9 * exact ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
