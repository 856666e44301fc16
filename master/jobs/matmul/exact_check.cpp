#include "master/jobs/matmul/exact_check.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace firstk {
namespace {

constexpr std::uint64_t exact_stream = 0x6578616374;

// An entry of A can round to 2^63 only where it meets zeros in B.
template <class T>
std::int64_t whole(T value) {
  if constexpr (!std::is_integral_v<T>) value = std::abs(value) < 0x1p63 ? value : 0;
  return static_cast<std::int64_t>(value);
}

Wide wide_product(Wide x, std::int64_t y) { return x * static_cast<Wide>(y); }

// With signs, this is one instruction.
Wide wide_product(std::int64_t x, std::int64_t y) {
  return __extension__ static_cast<Wide>(static_cast<__int128>(x) * y);
}

// sums += weights · block, where `next_weight` gives those of the rows in turn.
template <class Weights>
void add_wide_rows(const Block& block, Weights next_weight, std::span<Wide> sums) {
  with_number_type(block.element, [&]<class T>(T) {
    // Four dense rows at a time share the loads and stores of the sums.
    const std::size_t cols = block.cols;
    std::size_t i = 0;
    for (; !block.sparse && i + 4 <= block.rows; i += 4) {
      const std::array weights{next_weight(), next_weight(), next_weight(), next_weight()};
      const T* values = block.values.as<T>().data() + (i * cols);
      for (std::size_t j = 0; j < cols; ++j) {
        Wide sum = sums[j];
        for (std::size_t n = 0; n < 4; ++n) {
          sum += wide_product(weights[n], whole(values[(n * cols) + j]));
        }
        sums[j] = sum;
      }
    }
    for (; i < block.rows; ++i) {
      const auto weight = next_weight();
      const Row<T> row = block.row<T>(i);
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        sums[row.column(e)] += wide_product(weight, whole(row.values[e]));
      }
    }
  });
}

std::vector<Wide> times_wide_vector(const Block& block, std::span<const Wide> x) {
  std::vector<Wide> product(block.rows);
  with_number_type(block.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        product[i] += wide_product(x[row.column(e)], whole(row.values[e]));
      }
    }
  });
  return product;
}

std::int64_t draw_weight(Random& random) { return static_cast<std::int64_t>(random.next()); }

}  // namespace

ExactCheck::ExactCheck(const Shape& a, std::uint64_t seed)
    : from_first_row_{seed, exact_stream}, from_next_row_(from_first_row_), sums_(a.cols) {}

void ExactCheck::add(const Block& rows) {
  add_wide_rows(rows, [&] { return draw_weight(from_next_row_); }, sums_);
}

bool ExactCheck::confirms(const Block& b, const Block& c) const {
  std::vector<Wide> expected(b.cols);
  std::vector<Wide> found(b.cols);
  add_wide_rows(b, [next = sums_.begin()]() mutable { return *next++; }, expected);
  add_wide_rows(c, [random = from_first_row_]() mutable { return draw_weight(random); }, found);
  return found == expected;
}

ExactRowCheck::ExactRowCheck(const Block& b) : direction_(b.cols) {
  Random random{b.rows, b.cols, exact_stream};
  std::ranges::generate(direction_, [&] { return draw_weight(random); });
  b_times_direction_ = times_wide_vector(b, direction_);
}

std::vector<std::size_t> ExactRowCheck::wrong_rows(const Block& a, const Block& c) const {
  const std::vector<Wide> expected = times_wide_vector(a, b_times_direction_);
  const std::vector<Wide> found = times_wide_vector(c, direction_);
  std::vector<std::size_t> rows;
  for (std::size_t i = 0; i < a.rows; ++i) {
    if (found[i] != expected[i]) rows.push_back(i);
  }
  return rows;
}

}  // namespace firstk
