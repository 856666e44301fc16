#pragma once

#include "master/schemes/scheme.h"

namespace firstk {

/// Cuts A into panels of rows, with copies or with parity under the scheme's RowCode. Every worker
/// gets all of B.
std::unique_ptr<ProductCode> striped_product(Session& session, Factor a, const ProductPlan& plan);

}  // namespace firstk
