#pragma once

#include <span>
#include <vector>

#include "codes/rows/placement.h"

namespace firstk {

/// Asks for a spare panel for each plain one, against stragglers. Each list has an entry for each
/// worker, or is empty where none are wanted.
struct Reinforcement {
  /// Relative to the usual one. Workers get the new panels, and their work, in this proportion.
  std::vector<double> speeds;
  /// The values that a worker may store in all, if it is to get any of them.
  std::vector<std::size_t> room;
};

/// Who should hold what, now that other workers are there than the placement was made for. What the
/// absent ones held is copied to others, and the units that start with a round are spread evenly.
/// With the original workers it gives the original units.
///
/// `room` has an entry for each worker: the values that it can store, or 0 where it is absent.
/// `now` shows what the workers hold already, so that little has to move. For `hosts`, see
/// spread_over_hosts; without any, each worker is a host of its own.
std::vector<Unit> adapt(std::span<const Unit> original, const Placement& now,
                        std::span<const std::size_t> room, const Reinforcement& more = {},
                        std::span<const std::size_t> hosts = {});

}  // namespace firstk
