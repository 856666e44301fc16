#include "tests/support/products.h"

#include <cmath>

#include "lib/matrix/convert.h"

namespace firstk::test {
namespace {

long double length(const long double* values, std::size_t count) {
  long double squares = 0;
  for (std::size_t i = 0; i < count; ++i) squares += values[i] * values[i];
  return std::sqrt(squares);
}

}  // namespace

Block make_block(const Shape& shape, const EntryMaker& entry) {
  std::vector<double> values;
  for (std::size_t i = 0; i < shape.rows; ++i) {
    for (std::size_t j = 0; j < shape.cols; ++j) values.push_back(entry(i, j));
  }
  const Block block =
      to_element(dense_block(shape.rows, shape.cols, std::move(values)), shape.element);
  return shape.sparse ? to_sparse(block) : block;
}

Block random_block(const Shape& shape, Random& random) {
  return make_block(shape, [&](std::size_t, std::size_t) {
    if (shape.sparse && random.below(5) != 0) return 0.0;
    if (shape.element == Element::gf256) return static_cast<double>(random.below(256));
    return shape.element == Element::int64 ? (200 * random.uniform()) - 100 : random.gaussian();
  });
}

Block badly_scaled_block(const Shape& shape, Random& random) {
  const std::vector<std::size_t> order = random.permutation(shape.rows);
  return make_block(shape, [&](std::size_t row, std::size_t) {
    const double place = static_cast<double>(order[row]) / static_cast<double>(shape.rows - 1);
    return random.gaussian() * std::pow(10, (24 * place) - 12);
  });
}

std::vector<long double> entries_of(const Block& block) {
  std::vector<long double> entries(block.rows * block.cols);
  with_type(block.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        entries[(i * block.cols) + row.column(e)] = row.values[e];
      }
    }
  });
  return entries;
}

namespace {

// By shifts and exclusive ors, modulo x^8 + x^4 + x^3 + x^2 + 1.
unsigned times_in_gf256(unsigned a, unsigned b) {
  unsigned product = 0;
  for (; b != 0; b >>= 1U, a = (a << 1U) ^ (a >= 128 ? 0x11DU : 0)) product ^= (b & 1U) * a;
  return product;
}

}  // namespace

ReferenceProduct::ReferenceProduct(const Block& a, const Block& b)
    : cols_(b.cols), product_(a.rows * b.cols) {
  const std::vector<long double> left = entries_of(a);
  const std::vector<long double> right = entries_of(b);
  const long double norm_of_b = length(right.data(), right.size());
  for (std::size_t i = 0; i < a.rows; ++i) {
    const long double* row = left.data() + (i * a.cols);
    long double* out = product_.data() + (i * cols_);
    for (std::size_t k = 0; k < a.cols; ++k) {
      const long double* other = right.data() + (k * cols_);
      for (std::size_t j = 0; j < cols_; ++j) {
        out[j] = a.element == Element::gf256
                     ? static_cast<unsigned>(out[j]) ^ times_in_gf256(row[k], other[j])
                     : out[j] + (row[k] * other[j]);
      }
    }
    scales_.push_back(length(row, a.cols) * norm_of_b);
  }
}

testing::AssertionResult ReferenceProduct::matches(const Block& c, std::string_view scheme) const {
  if (c.rows != scales_.size() || c.cols != cols_ || !c.well_formed()) {
    return testing::AssertionFailure() << "the result is malformed, or " << c.rows << "x" << c.cols;
  }
  long double tolerance = c.element == Element::float32 ? 1e-5 : 1e-12;
  if (scheme == "polynomial" || scheme == "matdot" || scheme == "entangled") {
    tolerance = c.element == Element::float32 ? 1e-4 : 1e-10;
  }
  if (c.element >= Element::int64) tolerance = 0;
  std::vector<long double> error = entries_of(c);
  for (std::size_t i = 0; i < error.size(); ++i) error[i] -= product_[i];
  for (std::size_t i = 0; i < c.rows; ++i) {
    const long double off = length(error.data() + (i * cols_), cols_);
    if (!(off <= tolerance * scales_[i])) {
      return testing::AssertionFailure() << "row " << i << " is off by " << off / scales_[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace firstk::test
