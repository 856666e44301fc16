#pragma once

#include "master/schemes/scheme.h"

namespace firstk {

/// A polynomial code. Each worker has one share of A, and gets one of each B. `a` is of float64 or
/// of bytes.
std::unique_ptr<ProductCode> polynomial_product(Session& session, Factor a,
                                                const ProductPlan& plan);

}  // namespace firstk
