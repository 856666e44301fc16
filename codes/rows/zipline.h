#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

// The search of Zhao, Papagelis, An, Chen, Liu and Hu (2021) for the best place of a barrier.

namespace firstk {

using Tick = std::int64_t;

struct Barrier {
  /// The latest of the chosen points, and its distance from the earliest.
  Tick time = 0;
  Tick spread = 0;
  /// For each worker, the index of its last point up to `time`.
  std::vector<std::size_t> chosen;
  bool operator==(const Barrier&) const = default;
};

/// How the window finds the point that a worker's next one replaces.
enum class ZipLine : std::uint8_t {
  plain,   ///< Scans the whole window: O(RN²).
  opt,     ///< Looks at the earliest point first, and scans only where that is another's.
  opt_bs,  ///< Then bisects instead: O(RN log N).
};

/// Chooses one point of each worker so that the spread is least; the earliest choice wins ties.
/// There is at least one worker, and each has ascending points, at least one.
Barrier choose_barrier(std::span<const std::vector<Tick>> points,
                       ZipLine variant = ZipLine::opt_bs);

}  // namespace firstk
