#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "lib/base/random.h"
#include "lib/matrix/block.h"

namespace firstk::test {

using EntryMaker = std::function<double(std::size_t row, std::size_t column)>;

Block make_block(const Shape& shape, const EntryMaker& entry);

/// Gaussian, or whole numbers up to 100. A sparse one has about a fifth of its entries.
Block random_block(const Shape& shape, Random& random);

/// Gaussian, with rows from 1e-12 to 1e12 in a random order.
Block badly_scaled_block(const Shape& shape, Random& random);

/// All entries, zeros included, row by row.
std::vector<long double> entries_of(const Block& block);

/// a·b by the schoolbook method in extended precision, to judge results by.
class ReferenceProduct {
 public:
  ReferenceProduct(const Block& a, const Block& b);

  /// Whether each row of `c` has the promised accuracy. Integers must be exact.
  [[nodiscard]] testing::AssertionResult matches(const Block& c,
                                                 std::string_view scheme = "steered") const;

 private:
  std::size_t cols_;
  std::vector<long double> product_;
  /// ‖row of a‖·‖b‖
  std::vector<long double> scales_;
};

}  // namespace firstk::test
