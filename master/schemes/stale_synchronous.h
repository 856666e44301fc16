#pragma once

#include "master/schemes/gradient_plan.h"

namespace firstk {

/// A worker may run `slack` iterations ahead of the slowest.
GradientPlan plan_ssp(const GradientRequest& request);

/// The same, and four helpers hold the last half of each worker's chunks.
GradientPlan plan_flexrr(const GradientRequest& request);

}  // namespace firstk
