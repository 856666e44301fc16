#pragma once

#include "master/schemes/gradient_plan.h"

// The published gradient codes. Each throws InputError for options that it cannot meet.

namespace firstk {

/// Tandon, Lei, Dimakis and Karampatziakis: the exact sum from any N − S replies.
GradientPlan plan_gc(const GradientRequest& request);

/// The first replies, without redundancy.
GradientPlan plan_is_sgd(const GradientRequest& request);

/// Su, Sukhnandan and Li: the largest set of the first replies that counts no partition twice.
GradientPlan plan_is_gc(const GradientRequest& request);

/// Su and Li: a worker computes one of its partitions anew in each step, and reuses the others.
GradientPlan plan_pgc(const GradientRequest& request);

}  // namespace firstk
