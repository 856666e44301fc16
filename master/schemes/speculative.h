#pragma once

#include <memory>

#include "master/drivers/round/schedule.h"

namespace firstk {

/// Spark's rule: once three quarters of the workers are done, a task that has run for 1.5 times
/// the median is also given to an idle worker. N - S idle workers are enough too, so that S frozen
/// ones cannot hold it up.
std::unique_ptr<Schedule> speculative_schedule(std::size_t tolerate);

}  // namespace firstk
