#include "master/train/chunks.h"

#include <algorithm>
#include <bit>

#include "lib/base/random.h"

namespace firstk {
namespace {

constexpr std::uint64_t shuffle_stream = 0x73687566666c65;

std::size_t chunks_per_partition(const TrainingSet& set, std::size_t parameters,
                                 std::size_t partitions) {
  // Finer chunks end a round more evenly, but each has to clear and add a whole gradient.
  constexpr std::size_t best = 32;
  constexpr std::size_t least_work_per_parameter = 6;
  constexpr std::size_t most_entries = std::size_t{1} << 22U;
  const std::size_t entries = set.features().entries() / partitions;
  const std::size_t affordable = entries * set.outputs() / (least_work_per_parameter * parameters);
  const std::size_t wanted = std::min({best, affordable, set.rows() / partitions});
  return std::max(std::bit_floor(wanted), std::bit_ceil(1 + (entries / most_entries)));
}

}  // namespace

Chunks::Chunks(const TrainingSet& set, std::size_t parameters, std::size_t partitions,
               std::uint64_t seed)
    : order_(Random{seed, shuffle_stream}.permutation(set.rows())),
      per_partition_(chunks_per_partition(set, parameters, partitions)),
      count_(partitions * per_partition_),
      partition_weights_(partitions) {
  const RowSource& features = set.features();
  for (std::size_t chunk = 0; chunk < count_; ++chunk) {
    std::size_t entries = entries_before_.back();
    for (const std::size_t row : rows(chunk)) {
      entries += features.entries_before(row + 1) - features.entries_before(row);
      partition_weights_[chunk / per_partition_] += set.weight(row);
    }
    entries_before_.push_back(entries);
  }
}

std::span<const std::size_t> Chunks::rows(std::size_t first, std::size_t chunks) const {
  const std::size_t begin = first * order_.size() / count_;
  return std::span(order_).subspan(begin, ((first + chunks) * order_.size() / count_) - begin);
}

}  // namespace firstk
