// Trains a model that firstk does not have, a regression with the pseudo-Huber loss, under every
// gradient code. The one program is the master, and also the worker that the master starts.

#include <cmath>
#include <cstdio>
#include <string_view>

#include "firstk/firstk.h"

namespace {

// sqrt(1 + r²) − 1 is quadratic for small residuals r, and linear for outliers.
double huber(const firstk::Rows& rows, std::span<const double> weights,
             std::span<double> gradient) {
  double sum = 0;
  for (std::size_t i = 0; i < rows.count; ++i) {
    const double residual = rows.dot(i, weights) - rows.labels[i];
    const double root = std::hypot(1, residual);
    sum += rows.weight(i) * (root - 1);
    rows.add_to(i, rows.weight(i) * residual / root, gradient);
  }
  return sum;
}

int compare_schemes(const char* program, const firstk::CustomModel& model) {
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(3000, 5);
  const Eigen::VectorXd truth = Eigen::VectorXd::LinSpaced(5, -2, 2);
  Eigen::VectorXd y = x * truth + 0.1 * Eigen::VectorXd::Random(x.rows());
  for (Eigen::Index row = 0; row < y.size(); row += 50) y(row) += 1000;
  const firstk::Dataset data(x, y);

  firstk::Cluster cluster({.workers = 6,
                           .tolerate = 2,
                           .straggle = {"transient:p=0.1,factor=5"},
                           .worker_command = {program}});
  const firstk::Fit plain = cluster.train(data, {.loss = firstk::Loss::squared});
  const auto error = [&](const firstk::Fit& fit) {
    return (fit.model.weights.transpose() - truth).norm();
  };
  std::printf("least squares    weights off by %.3f\n", error(plain));

  bool all_close = true;
  for (const char* scheme : {"steered", "bsp", "gc", "is-sgd", "is-gc", "pgc"}) {
    const firstk::Fit fit = cluster.train(data, model, {.scheme = scheme});
    std::printf("huber, %-8s  weights off by %.3f after %zu steps\n", scheme, error(fit),
                fit.report.round_seconds.size());
    all_close = all_close && error(fit) < 0.05;
  }
  return all_close ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) try {
  const firstk::CustomModel model{.name = "huber", .value_and_gradient = huber};
  if (argc == 3 && std::string_view(argv[1]) == "worker") {
    firstk::run_worker({.master = argv[2], .models = {model}});
    return 0;
  }
  return compare_schemes(argv[0], model);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
