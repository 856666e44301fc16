// The dense gradient kernel beside BLAS, on a matrix that is far larger than the caches.

#include <benchmark/benchmark.h>
#include <cblas.h>

#include <algorithm>
#include <vector>

#include "lib/base/random.h"
#include "lib/model/loss.h"
#include "lib/model/row_function.h"

namespace firstk {
namespace {

constexpr int rows = 200'000;
constexpr int cols = 200;

const Examples& examples() {
  static const Examples made = [] {
    Random random{0};
    const Buffer features(sizeof(double) * rows * cols);
    std::ranges::generate(features.as<double>(), [&] { return random.uniform() - 0.5; });
    std::vector<double> labels(rows);
    std::ranges::generate(labels, [&] { return random.below(2) == 0 ? 1 : -1; });
    return Examples{dense_block(Element::float64, rows, cols, features.bytes()),
                    Bytes::adopt(std::move(labels))};
  }();
  return made;
}

void multiply(CBLAS_TRANSPOSE transpose, const std::vector<double>& x, std::vector<double>& y) {
  cblas_dgemv(CblasRowMajor, transpose, rows, cols, 1,
              examples().features.values.as<double>().data(), cols, x.data(), 1, 0, y.data(), 1);
}

template <class Pass>
void measure(benchmark::State& state, Pass pass) {
  const auto bytes = static_cast<std::int64_t>(examples().features.bytes());
  const std::vector<double> weights(cols + 1, 0.3);
  std::vector<double> scores(rows);
  std::vector<double> gradient(cols + 1);
  while (state.KeepRunning()) pass(weights, scores, gradient);
  state.SetBytesProcessed(state.iterations() * bytes);
}

void gemv(benchmark::State& state) {
  measure(state,
          [](auto& weights, auto& scores, auto&) { multiply(CblasNoTrans, weights, scores); });
}

void two_gemv(benchmark::State& state) {
  measure(state, [](auto& weights, auto& scores, auto& gradient) {
    multiply(CblasNoTrans, weights, scores);
    multiply(CblasTrans, scores, gradient);
  });
}

// With the logistic loss, whose exp and log the two above leave out.
void gradient(benchmark::State& state) {
  const auto function = linear_function(function_of(Loss::logistic));
  measure(state, [&](auto& weights, auto&, auto& sum) {
    benchmark::DoNotOptimize(function->add_gradient(examples(), weights, sum));
  });
}

BENCHMARK(gemv);
BENCHMARK(two_gemv);
BENCHMARK(gradient);

}  // namespace
}  // namespace firstk

BENCHMARK_MAIN();
