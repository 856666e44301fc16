#pragma once

#include "master/jobs/matmul/product_code.h"

namespace firstk {

/// Throws InputError unless the workers can make the method's panels of such an A by themselves.
void check_spread_method(const ProductMethod& method, bool is_transposed);

/// For an A that the workers have read. They compute in float64, or in int64.
std::unique_ptr<ProductCode> spread_product(Session& session, const Factor& a,
                                            const ProductPlan& plan);

}  // namespace firstk
