#include "codes/polynomial/polynomial_recipe.h"

#include <algorithm>
#include <cmath>

#include "codes/gradient/combine.h"
#include "codes/gradient/least_squares.h"
#include "lib/matrix/gf256.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

using Part = PolynomialCode::Part;

/// A row for each product of a block of A and one of B; a column for each symbol, or each block of
/// C.
struct System {
  std::size_t equations = 0;
  std::vector<double> left;
  std::vector<double> right;
};

System system_of(const PolynomialCode& code, std::span<const std::size_t> symbols) {
  const Split split = code.split();
  const std::size_t n = split.n;
  const std::size_t p = split.p;
  const std::size_t blocks = split.m * n;
  System system{blocks * p * p};
  system.left.resize(system.equations * symbols.size());
  system.right.resize(system.equations * blocks);
  for (std::size_t column = 0; column < symbols.size(); ++column) {
    const std::vector<double> a = code.of_a(symbols[column], Part::whole, {}).weights;
    const std::vector<double> b = code.of_b(symbols[column], Part::whole, {}).weights;
    for (std::size_t row = 0; row < system.equations; ++row) {
      const std::size_t xz = row / b.size();
      const std::size_t zy = row % b.size();
      system.left[(row * symbols.size()) + column] =
          code.exact() ? gf256::times(a[xz], b[zy]) : a[xz] * b[zy];
      if (xz % p == zy / n) system.right[(row * blocks) + (xz / p * n) + (zy % n)] = 1;
    }
  }
  return system;
}

PolynomialRecipe solve_in_bytes(const System& system) {
  const auto bytes = [](const std::vector<double>& values) {
    return std::vector<std::uint8_t>(values.begin(), values.end());
  };
  const auto solution = gf256::solve(system.equations, bytes(system.left), bytes(system.right));
  if (!solution) return {{}, HUGE_VAL};
  return {{solution->begin(), solution->end()}};
}

PolynomialRecipe solve_in_reals(System system) {
  const std::size_t symbols = system.left.size() / system.equations;
  const std::size_t blocks = system.right.size() / system.equations;
  // With columns of norm 1, the shortest solution amplifies errors least.
  std::vector<double> norms(symbols);
  for (std::size_t i = 0; i < system.left.size(); ++i) {
    norms[i % symbols] += system.left[i] * system.left[i];
  }
  for (double& value : norms) value = std::sqrt(value);
  for (std::size_t i = 0; i < system.left.size(); ++i) system.left[i] /= norms[i % symbols];

  PolynomialRecipe recipe{solve_minimum_norm(system.equations, system.left, system.right)};
  std::vector<double> residuals(blocks);
  for (std::size_t row = 0; row < system.equations; ++row) {
    const std::span<double> rest = std::span(system.right).subspan(row * blocks, blocks);
    for (std::size_t symbol = 0; symbol < symbols; ++symbol) {
      add_scaled(-system.left[(row * symbols) + symbol],
                 std::span(recipe.weights).subspan(symbol * blocks, blocks), rest);
    }
    for (std::size_t block = 0; block < blocks; ++block)
      residuals[block] += rest[block] * rest[block];
  }
  std::vector<double> gains(blocks);
  for (std::size_t i = 0; i < recipe.weights.size(); ++i) {
    gains[i % blocks] += std::abs(recipe.weights[i]);
    recipe.weights[i] /= norms[i / blocks];
  }
  recipe.gain = *std::max_element(gains.begin(), gains.end());
  // The leftovers of all blocks may add up.
  recipe.residual = std::sqrt(static_cast<double>(blocks) *
                              *std::max_element(residuals.begin(), residuals.end()));
  return recipe;
}

}  // namespace

PolynomialRecipe recipe_for(const PolynomialCode& code, std::span<const std::size_t> symbols) {
  System system = system_of(code, symbols);
  return code.exact() ? solve_in_bytes(system) : solve_in_reals(std::move(system));
}

Buffer decode(const PolynomialCode& code, const PolynomialRecipe& recipe,
              std::span<const Block> products, const Shape& shape) {
  const Slabs rows = code.of_a(0, Part::whole, shape).rows;
  const Slabs cols = code.of_b(0, Part::whole, shape).cols;
  const std::size_t size = size_of(shape.element);
  Buffer c(shape.rows * shape.cols * size);
  std::fill_n(c.data(), c.size(), std::byte{0});
  const std::size_t blocks = rows.ranges.size() * cols.ranges.size();
  // A band of all the products stays in the cache while every block takes its part.
  const std::size_t band =
      1 + ((std::size_t{1} << 19U) / (1 + (products.size() * cols.length * size)));
  for (std::size_t top = 0; top < rows.length; top += band) {
    for (std::size_t block = 0; block < blocks; ++block) {
      const RowRange down = rows.ranges[block / cols.ranges.size()];
      const RowRange across = cols.ranges[block % cols.ranges.size()];
      for (std::size_t i = 0; top < down.size() && i < products.size(); ++i) {
        add_slab(recipe.weights[(i * blocks) + block],
                 products[i].slice({top, std::min(down.size(), top + band)}), {0, across.size()},
                 c.data() + ((((down.begin + top) * shape.cols) + across.begin) * size),
                 shape.cols);
      }
    }
  }
  return c;
}

}  // namespace firstk
