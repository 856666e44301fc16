#pragma once

#include "master/drivers/round/round_state.h"

// A run is those of a worker's units that make up a subtree of the sum, and so one vector. Where
// the workers sum among themselves, a helper does its short runs first. Their vectors can then
// travel while it computes the longest: see EarlyAddends.

namespace firstk {

/// Call it before any order has left.
void put_longest_runs_last(RoundState& state, Time now);

/// See Start::ungathered.
std::size_t count_ungathered(const Placement& placement, std::span<const UnitId> units);

}  // namespace firstk
