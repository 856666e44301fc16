#pragma once

#include <memory>

#include "codes/rows/layouts.h"
#include "master/drivers/round/schedule.h"

namespace firstk {

/// Stripes with parity where rows may be mixed, else copies.
Placement place_steered(const PlacementRequest& request);

/// A worker that runs out of work takes over, through its spare units, the work that is predicted
/// to finish last.
std::unique_ptr<Schedule> steered_schedule(std::size_t tolerate);

}  // namespace firstk
