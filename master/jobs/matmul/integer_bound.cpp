#include "master/jobs/matmul/integer_bound.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "master/jobs/matmul/spread_matrix.h"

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

class BoundSearch {
 public:
  /// `times_a` multiplies by |A|.
  BoundSearch(const RowSource& a, std::function<Magnitudes(const Magnitudes&)> times_a,
              const RowSource& b, int power)
      : a_(a), times_a_(std::move(times_a)), b_(b), power_(power) {}

  // Halves B's columns [begin, end) for as long as their joint bound is too large. That of a single
  // column is exact.
  IntegerBound narrowed(std::size_t begin, std::size_t end) {
    const IntegerBound joint = joint_bound(begin, end);
    if (joint.fits() || end - begin <= 1 || power_ == 0 || steps_ > affordable_steps) return joint;
    const std::size_t middle = std::midpoint(begin, end);
    const IntegerBound left = narrowed(begin, middle);
    if (!left.fits()) return joint;
    const IntegerBound right = narrowed(middle, end);
    return {std::max(left.operand, right.operand), std::max(left.any, right.any)};
  }

 private:
  // A few seconds.
  static constexpr std::size_t affordable_steps = 1'000'000'000;

  // With v the largest magnitude in each row of these columns, |A|·v bounds each row of |A|·|B|.
  // Bounds that keep growing saturate after few passes, and those that no longer grow end the
  // search.
  IntegerBound joint_bound(std::size_t begin, std::size_t end) {
    count_pass(b_);
    Magnitudes bounds =
        fold_rows(b_, [=](std::uint64_t total, std::uint64_t value, std::size_t column) {
          return column >= begin && column < end ? std::max(total, value) : total;
        });
    IntegerBound bound{0, largest(bounds)};
    for (int round = 0; round < power_ && bound.any != UINT64_MAX; ++round) {
      bound.operand = bound.any;
      count_pass(a_);
      Magnitudes next = times_a_(bounds);
      bound.any = std::max(bound.any, largest(next));
      if (std::equal(next.begin(), next.end(), bounds.begin(), bounds.end(), std::less_equal<>()))
        break;
      bounds = std::move(next);
    }
    return bound;
  }

  void count_pass(const RowSource& source) {
    constexpr std::size_t steps_to_begin = 100;
    steps_ += steps_to_begin + source.shape().rows + source.entries();
  }

  const RowSource& a_;
  std::function<Magnitudes(const Magnitudes&)> times_a_;
  const RowSource& b_;
  int power_;
  std::size_t steps_ = 0;
};

// Sums of whole numbers are exact below 2^53, and may have been rounded down from there on.
std::uint64_t rounded_up(double sum) {
  if (sum >= 0x1p53) sum *= 1 + 1e-6;
  return sum < 0x1p64 ? static_cast<std::uint64_t>(sum) : UINT64_MAX;
}

}  // namespace

IntegerBound integer_bound(const RowSource& a, const RowSource& b, int power) {
  const auto times_a = [&](const Magnitudes& bounds) {
    return fold_rows(a, [&](std::uint64_t total, std::uint64_t value, std::size_t column) {
      return saturating_multiply_add(value, bounds[column], total);
    });
  };
  return BoundSearch(a, times_a, b, power).narrowed(0, b.shape().cols);
}

IntegerBound spread_integer_bound(const SpreadMatrix& a, const Factor& b, int power) {
  if (b.spread) {
    // No sum over two columns is larger than the product of their norms.
    const double longest = std::ranges::max(a.row_norms()) * (1 + 1e-6);
    return {rounded_up(longest), rounded_up(longest * longest)};
  }
  const auto times_a = [&](const Magnitudes& bounds) {
    const std::vector<double> sums =
        a.right({bounds.begin(), bounds.end()}, ProbeArithmetic::magnitudes);
    Magnitudes next(sums.size());
    std::ranges::transform(sums, next.begin(), rounded_up);
    return next;
  };
  return BoundSearch(a, times_a, *b.source, power).narrowed(0, b.source->shape().cols);
}

}  // namespace firstk
