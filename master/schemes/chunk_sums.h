#pragma once

#include "master/schemes/gradient_plan.h"

// Schemes in which each chunk is a unit, and counts exactly once. The sum has the same bits
// whoever computed what.

namespace firstk {

/// Each chunk has S spare copies, scattered over the other workers.
GradientPlan plan_steered(const GradientRequest& request);

GradientPlan plan_bsp(const GradientRequest& request);

}  // namespace firstk
