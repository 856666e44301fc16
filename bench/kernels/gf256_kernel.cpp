// The worker's product of bytes beside ISA-L's own encoder, whose tables and output are made
// beforehand.

#include <benchmark/benchmark.h>
#include <isa-l/erasure_code.h>

#include <algorithm>
#include <vector>

#include "lib/base/random.h"
#include "lib/matrix/product.h"

namespace firstk {
namespace {

std::vector<std::uint8_t> random_bytes(std::size_t count) {
  Random random{count};
  std::vector<std::uint8_t> bytes(count);
  std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(random.next()); });
  return bytes;
}

struct Sizes {
  explicit Sizes(const benchmark::State& state)
      : rows(state.range(0)), inner(state.range(1)), cols(state.range(2)) {}

  std::size_t rows;
  std::size_t inner;
  std::size_t cols;
};

void count_multiplications(benchmark::State& state) {
  state.SetItemsProcessed(state.iterations() * state.range(0) * state.range(1) * state.range(2));
}

void isal(benchmark::State& state) {
  const auto [rows, inner, cols] = Sizes(state);
  std::vector<std::uint8_t> a = random_bytes(rows * inner);
  std::vector<std::uint8_t> b = random_bytes(inner * cols);
  std::vector<std::uint8_t> c(rows * cols);
  std::vector<std::uint8_t> tables(32 * a.size());
  ec_init_tables(inner, rows, a.data(), tables.data());
  std::vector<std::uint8_t*> inputs(inner);
  std::vector<std::uint8_t*> outputs(rows);
  for (std::size_t k = 0; k < inner; ++k) inputs[k] = &b[k * cols];
  for (std::size_t i = 0; i < rows; ++i) outputs[i] = &c[i * cols];
  while (state.KeepRunning()) {
    ec_encode_data(cols, inner, rows, tables.data(), inputs.data(), outputs.data());
  }
  count_multiplications(state);
}

void worker(benchmark::State& state) {
  const auto [rows, inner, cols] = Sizes(state);
  const Block a = dense_block(rows, inner, random_bytes(rows * inner));
  const Block b = dense_block(inner, cols, random_bytes(inner * cols));
  while (state.KeepRunning()) {
    const auto product = start_product(a, b);
    while (product->advance() < 1) {
    }
    benchmark::DoNotOptimize(product->result());
  }
  count_multiplications(state);
}

void shapes(benchmark::internal::Benchmark* each) {
  each->Args({16, 32, 100'000})->Args({240, 240, 10'000})->Args({1000, 1000, 1000});
}

BENCHMARK(isal)->Apply(shapes);
BENCHMARK(worker)->Apply(shapes);

}  // namespace
}  // namespace firstk

BENCHMARK_MAIN();
