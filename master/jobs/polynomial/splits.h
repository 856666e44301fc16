#pragma once

#include <vector>

#include "codes/polynomial/polynomial_code.h"
#include "master/jobs/matmul/product_method.h"
#include "master/settings.h"

// Which splits a job can have. A refusal is an InputError that names the nearest split that works.

namespace firstk {

/// The code that the master encodes A with, for products with operands like `b`.
PolynomialCode first_code(const ProductMethod& method, const Settings& settings, const Shape& a,
                          const Shape& b);

/// The splits that this many workers can re-encode to, the first one included.
std::vector<Split> reachable_splits(const PolynomialCode& code, std::size_t workers);

void require_reachable(const PolynomialCode& code, std::size_t workers, Split split);

}  // namespace firstk
