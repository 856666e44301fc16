// Times products through the public API, as api_rounds.py does through Python.
// Usage: firstk_api_rounds WORKERS SIZE ROUNDS

#include <firstk/firstk.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <string>
#include <vector>

namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 4) throw std::invalid_argument("usage: firstk_api_rounds WORKERS SIZE ROUNDS");
  const int size = std::stoi(argv[2]);
  firstk::Cluster cluster({.workers = std::stoi(argv[1])});
  const firstk::CodedMatrix m = cluster.distribute(Eigen::MatrixXd::Ones(size, size));
  const Eigen::VectorXd x = Eigen::VectorXd::Ones(size);

  std::vector<double> calls(std::stoul(argv[3]));
  for (double& seconds : calls) {
    const auto start = std::chrono::steady_clock::now();
    const Eigen::VectorXd y = m * x;
    seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (std::abs(y(0) - size) > 1e-6) throw std::runtime_error("the product is wrong");
  }
  std::printf("%.9f %.9f\n", median(calls), median(cluster.report().round_seconds));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
