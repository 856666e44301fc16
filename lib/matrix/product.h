#pragma once

#include <cstddef>
#include <memory>

#include "lib/matrix/computation.h"

namespace firstk {

/// a·b. Both have the same element type, and a's columns match b's rows.
std::unique_ptr<Computation> start_product(Block a, Block b);

/// The product is sparse where both factors are.
inline Shape product_shape(const Shape& a, const Shape& b) {
  return {a.rows, b.cols, a.element, a.sparse && b.sparse};
}

/// What pacing and reports charge for a product.
inline double product_flops(std::size_t entries_of_a, std::size_t columns_of_b) {
  return 2 * static_cast<double>(entries_of_a) * static_cast<double>(columns_of_b);
}

}  // namespace firstk
