#pragma once

#include "master/drivers/round/round_state.h"

namespace firstk {

/// Plans a round at the speeds of the last one, as S²C² does. Call it once the plain
/// units are queued.
///
/// A stripe has few parity panels. They can relieve several slow workers only if those have begun
/// with different stripes, and some must do parity in place of their own panels. Steering alone
/// finds that out too late. Where the speeds have been steady, the plan replaces the queues.
/// Otherwise it only moves to their ends what it would leave to others, so that a wrong plan costs
/// nothing.
///
/// Copies need a plan only where the workers sum among themselves. A helper that knows of its help
/// from the start can send that result while it computes its own: see help_first.h.
void plan_by_last_speeds(RoundState& state, Time now);

}  // namespace firstk
