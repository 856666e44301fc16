#pragma once

#include <span>
#include <vector>

#include "codes/polynomial/polynomial_code.h"

namespace firstk {

/// How to form the blocks of C from some workers' products.
struct PolynomialRecipe {
  /// Row-major: a row for each symbol, and a column for each block C[x,y], at x·n + y.
  std::vector<double> weights;
  /// What the weights leave of other blocks' products, as a part of ‖row of A‖·‖column of B‖.
  /// Infinite where there are no weights.
  double residual = 0;
  /// How much the weights amplify the rounding errors of the products. 0 in GF(2^8).
  double gain = 0;
};

/// Solves Σ_i d_i·a_i[x,z]·b_i[z′,y] = [x = x₀, y = y₀, z = z′] for each block (x₀, y₀).
PolynomialRecipe recipe_for(const PolynomialCode& code, std::span<const std::size_t> symbols);

/// The values of a dense product of this shape, from the products of `recipe`'s symbols.
Buffer decode(const PolynomialCode& code, const PolynomialRecipe& recipe,
              std::span<const Block> products, const Shape& shape);

}  // namespace firstk
