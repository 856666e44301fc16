#pragma once

#include <vector>

#include "master/master.h"

namespace firstk {

/// Which worker computes each chunk, for data in which a unit is one chunk.
struct Owners {
  /// For each worker. What it has taken over comes first, since helpers hold the last chunks.
  std::vector<std::vector<UnitId>> units;
  /// For each chunk; any_worker where nobody who is present holds it yet.
  std::vector<WorkerId> of_chunk;
  bool complete = true;

  /// Until they are worth finding again. That looks at every unit, and while data is on its way
  /// each chunk is a change.
  [[nodiscard]] Seconds pause() const {
    constexpr Seconds per_chunk = 2e-6;
    return per_chunk * static_cast<double>(of_chunk.size());
  }
};

/// Puts to use what has arrived since the workers last changed, and hurries what is missing.
Owners find_owners(Master& master, DataId data, Time now);

}  // namespace firstk
