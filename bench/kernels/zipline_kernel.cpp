// The three variants of ZipLine, on workers whose steady intervals differ by up to a half.

#include <benchmark/benchmark.h>

#include <vector>

#include "codes/rows/zipline.h"
#include "lib/base/random.h"

namespace firstk {
namespace {

void zipline(benchmark::State& state) {
  constexpr std::size_t lookahead = 150;
  constexpr std::size_t shortest = 1'000'000;
  Random random{0};
  std::vector<std::vector<Tick>> points(static_cast<std::size_t>(state.range(1)));
  for (std::vector<Tick>& own : points) {
    const auto interval = static_cast<Tick>(shortest + random.below(shortest / 2));
    auto time = static_cast<Tick>(random.below(shortest));
    while (own.size() < lookahead) own.push_back(time += interval);
  }
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(choose_barrier(points, static_cast<ZipLine>(state.range(0))));
  }
}

BENCHMARK(zipline)->ArgsProduct({{0, 1, 2}, {10, 100, 1000}})->Args({2, 10'000})->MinTime(0.1);

}  // namespace
}  // namespace firstk

BENCHMARK_MAIN();
