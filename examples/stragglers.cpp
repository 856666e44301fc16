// The same products under three schemes and several kinds of straggler, on real worker processes.

#include <firstk/firstk.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <string>
#include <vector>

namespace {

constexpr int size = 1800;
constexpr int rounds = 12;

struct Pattern {
  const char* name;
  std::vector<std::string> straggle;
};

struct Outcome {
  double seconds = 0;
  double ideal = 0;
  double error = 0;
};

Outcome run(const Eigen::MatrixXd& a, const Pattern& pattern, const std::string& scheme) {
  // The pace lets a few cores act as twelve separate machines.
  firstk::Cluster cluster(
      {.workers = 12, .tolerate = 4, .pace = 0.02, .straggle = pattern.straggle});
  const firstk::CodedMatrix m = cluster.distribute(a, {.scheme = scheme});
  const Eigen::VectorXd x = Eigen::VectorXd::LinSpaced(size, -1, 1);
  const Eigen::VectorXd expected = a * x;
  double error = 0;
  for (int round = 0; round < rounds; ++round) {
    error = std::max(error, (m * x - expected).norm() / expected.norm());
  }
  const firstk::Report report = cluster.report();
  return {std::reduce(report.round_seconds.begin(), report.round_seconds.end()),
          report.ideal_seconds.value_or(0), error};
}

}  // namespace

int main() try {
  const std::array patterns{
      Pattern{"none", {}},
      Pattern{"two are 5x slower", {"slow:workers=2,factor=5"}},
      Pattern{"any is 5x slower at times", {"transient:p=0.1,factor=5"}},
      Pattern{"one dies, one is 8x slower", {"dead:workers=1,from=2", "slow:workers=1,factor=8"}},
  };
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(size, size);

  std::printf(
      "%d products with a %dx%d matrix, on 12 worker processes held to 0.02 GFLOPS each\n\n",
      rounds, size, size);
  std::printf("%-27s %12s %9s %9s %9s %9s\n", "stragglers", "wait for all", "MDS code", "steered",
              "ideal", "speed-up");
  double error = 0;
  for (const Pattern& pattern : patterns) {
    const Outcome waiting = run(a, pattern, "uncoded");
    const Outcome mds = run(a, pattern, "mds");
    const Outcome steered = run(a, pattern, "steered");
    std::printf("%-27s %10.2f s %7.2f s %7.2f s %7.2f s %8.1fx\n", pattern.name, waiting.seconds,
                mds.seconds, steered.seconds, steered.ideal, waiting.seconds / steered.seconds);
    std::fflush(stdout);
    error = std::max({error, waiting.error, mds.error, steered.error});
  }
  std::printf("\nThe speed-up is that of steered, the default, over waiting for all.\n");
  std::printf("Largest relative error against a plain product: %.1e\n", error);
  return error < 1e-9 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
