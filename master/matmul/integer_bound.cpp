#include "master/matmul/integer_bound.h"

#include <algorithm>
#include <vector>

namespace firstk {
namespace {

using Magnitudes = std::vector<std::uint64_t>;

std::uint64_t magnitude(std::int64_t value) {
  return value < 0 ? -static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

std::uint64_t saturating_multiply_add(std::uint64_t x, std::uint64_t y, std::uint64_t sum) {
  std::uint64_t term = 0;
  const bool overflow =
      __builtin_mul_overflow(x, y, &term) || __builtin_add_overflow(sum, term, &sum);
  return overflow ? UINT64_MAX : sum;
}

// For each row, `fold(total, magnitude of an entry, its column)` over its entries.
template <class Fold>
Magnitudes fold_rows(const RowSource& source, Fold fold) {
  Magnitudes totals(source.shape().rows);
  source.for_each_piece([&](std::size_t first, const Block& piece) {
    for (std::size_t i = 0; i < piece.rows; ++i) {
      const Row<std::int64_t> row = piece.row<std::int64_t>(i);
      std::uint64_t total = 0;
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        total = fold(total, magnitude(row.values[e]), row.column(e));
      }
      totals[first + i] = total;
    }
  });
  return totals;
}

std::uint64_t largest(const Magnitudes& values) {
  return values.empty() ? 0 : *std::max_element(values.begin(), values.end());
}

}  // namespace

// With v the largest magnitude in each row of B, |A|·v bounds each row of |A|·|B|. Bounds that
// keep growing saturate after few passes, and those that no longer grow end the search.
IntegerBound integer_bound(const RowSource& a, const RowSource& b, int power) {
  Magnitudes bounds = fold_rows(b, [](std::uint64_t total, std::uint64_t value, std::size_t) {
    return std::max(total, value);
  });
  IntegerBound bound{0, largest(bounds)};
  for (int round = 0; round < power && bound.any != UINT64_MAX; ++round) {
    bound.operand = bound.any;
    Magnitudes next =
        fold_rows(a, [&](std::uint64_t total, std::uint64_t value, std::size_t column) {
          return saturating_multiply_add(value, bounds[column], total);
        });
    bound.any = std::max(bound.any, largest(next));
    if (std::equal(next.begin(), next.end(), bounds.begin(), bounds.end(), std::less_equal<>()))
      break;
    bounds = std::move(next);
  }
  return bound;
}

}  // namespace firstk
