#pragma once

#include <cstdint>
#include <memory>

#include "lib/matrix/computation.h"
#include "worker/store/panel_store.h"

// The worker's side of pipelined gradient coding. A unit keeps the latest gradient of each
// of its c partitions, and a step refreshes one of them.

namespace firstk {

struct Refresh {
  std::size_t slot = 0;
  /// Whether all the other slots are filled, and no more than 2c steps old.
  bool is_last = true;
};

/// The oldest slot: slot `step` mod c for a worker that has kept up.
Refresh next_refresh(PanelStore::Held& held, std::uint64_t step);

/// Puts the result of `gradient` in the slot, and gives the sum of all slots instead.
std::unique_ptr<Computation> refreshing(std::unique_ptr<Computation> gradient,
                                        std::shared_ptr<PanelStore::Held> held, std::size_t slot,
                                        std::uint64_t step);

}  // namespace firstk
