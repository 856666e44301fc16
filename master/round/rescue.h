#pragma once

#include <cstddef>

#include "master/round/board.h"

namespace firstk {

/// Queues units until they can complete the stripe: first those that present workers hold, then
/// plain panels sent again from the input. With no worker present it does nothing.
void cover(Board& board, std::size_t stripe, Time now);

/// Asks an idle worker for one of the stripe's missing plain panels, whoever else has it queued.
void ask_for_plain_panel(Board& board, std::size_t stripe, Time now);

}  // namespace firstk
