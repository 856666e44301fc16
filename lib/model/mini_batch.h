#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "lib/base/random.h"
#include "lib/matrix/block.h"

namespace firstk {

/// The rows of a step. They depend on nothing else, so every holder of a chunk draws the same.
struct MiniBatch {
  std::uint64_t seed = 0;
  std::uint64_t step = 0;
  /// The chance of each row, above 0 and up to 1.
  double fraction = 1;

  /// A window moves round the chunk's shuffled rows, once in each epoch and from a new random
  /// place. So each row is drawn about once an epoch, and a step reads adjacent memory.
  [[nodiscard]] std::vector<RowRange> rows_of(std::size_t chunk, std::size_t rows) const {
    constexpr std::uint64_t batch_stream = 0x6261746368;
    if (rows == 0 || fraction >= 1) return {{0, rows}};
    const double epochs = static_cast<double>(step) * fraction;
    const auto epoch = static_cast<std::uint64_t>(epochs);
    const double start =
        epochs - std::floor(epochs) + Random{seed, batch_stream, chunk, epoch}.uniform();
    const auto first = static_cast<std::size_t>(start * static_cast<double>(rows));
    const auto end = static_cast<std::size_t>((start + fraction) * static_cast<double>(rows));
    const RowRange window{first % rows, (first % rows) + (end - first)};
    if (window.end <= rows) return {window};
    return {{window.begin, rows}, {0, window.end - rows}};
  }
};

}  // namespace firstk
