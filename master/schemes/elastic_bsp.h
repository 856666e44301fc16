#pragma once

#include "master/schemes/gradient_plan.h"

namespace firstk {

/// Workers push and pull on their own between barriers, and ZipLine places each barrier.
GradientPlan plan_elastic_bsp(const GradientRequest& request);

}  // namespace firstk
