#pragma once

#include "firstk/options.h"
#include "master/jobs/matmul/factor.h"
#include "master/jobs/matmul/product_method.h"
#include "master/session.h"

namespace firstk {

/// A^power · B. Two float32 factors give float32, two of integers give exact int64, and anything
/// else gives float64. The result is sparse where both factors are. If the workers have read B,
/// the product must be BᵀB.
Block multiply(Session& session, Factor a, const Factor& b, const MultiplyOptions& options);

/// Throws InputError.
void check_checkpoints(const MultiplyOptions& options);

/// The element type in which workers multiply floating-point factors that give `result`.
Element working_element(const ProductMethod& method, Element result, const Shape& a,
                        bool is_spread = false);

/// Throws InputError where that is GF(2^8) and the factor holds other numbers than bytes.
Source as_working(const Factor& factor, Element element);

/// The whole of `factor`, as an operand for a round. Throws InputError where it is not finite.
Block read_operand(const Factor& factor, Element element);

/// Throws RunError where the narrower type overflows.
Block narrow_result(const Block& product, Element element);

}  // namespace firstk
