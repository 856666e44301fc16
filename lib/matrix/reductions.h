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

/// Norms of weighted rows.
struct RowSizes {
  /// Of all of them together.
  double all = 0;
  double least = 0;
};

/// The same, and measures the weighted rows in that pass. `unit` is about the largest size to
/// expect, and keeps their squares in range.
RowSizes add_and_measure_rows(const Block& block, std::span<const double> weights, double unit,
                              std::span<double> sum);

/// One row of a·b, in float64.
std::vector<double> row_times(const Block& a, std::size_t row, const Block& b);

/// block · x
std::vector<double> times_vector(const Block& block, std::span<const double> x);

struct Entry {
  std::size_t row = 0;
  std::size_t column = 0;
  double value = 0;
};

/// The first NaN or infinity.
std::optional<Entry> find_non_finite(const Block& block);

/// Throws an InputError for the NaN or infinity in the matrix `name`.
[[noreturn]] void refuse_entry(std::string_view name, const Entry& entry);

/// Throws InputError, with the position, where `rows` of the matrix `name` hold a NaN or an
/// infinity. `transposed` says that they are columns of what the user gave.
void refuse_non_finite(std::string_view name, std::size_t first_row, const Block& rows,
                       bool transposed = false);

}  // namespace firstk
