#pragma once

#include <cstddef>

#include "master/drivers/round/round_state.h"

namespace firstk {

/// Whether the queued units can complete every stripe.
bool is_covered(const RoundState& state);
bool is_covered(const RoundState& state, std::size_t stripe);

/// Queues units that present workers hold, until they can complete the stripe. Returns by how many
/// symbols they fall short.
std::size_t cover_with_held(RoundState& state, std::size_t stripe, bool or_incoming, Time now);

/// The same, and then has plain panels sent again from the input. With no worker present it does
/// nothing.
void cover(RoundState& state, std::size_t stripe, Time now);

/// Asks idle workers for some of the stripe's missing plain panels, whoever else has them queued.
void ask_for_plain_panels(RoundState& state, std::size_t stripe, Time now);

}  // namespace firstk
