#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/matrix/block.h"

namespace firstk {

double frobenius_norm(const Block& block);

void row_norms(const Block& block, std::span<double> norms);

/// sum += weightsᵀ · block
void add_weighted_rows(const Block& block, std::span<const double> weights, std::span<double> sum);

/// block · x
std::vector<double> times_vector(const Block& block, std::span<const double> x);

struct Entry {
  std::size_t row = 0;
  std::size_t column = 0;
  double value = 0;
};

/// The first NaN or infinity.
std::optional<Entry> find_non_finite(const Block& block);

}  // namespace firstk
