#include "master/jobs/train/chunks.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/base/random.h"
#include "lib/model/curvature_request.h"

namespace firstk {
namespace {

constexpr std::uint64_t shuffle_stream = 0x73687566666c65;

SpoolVector<std::size_t> shuffled_rows(std::size_t rows, std::uint64_t seed) {
  Random random{seed, shuffle_stream};
  SpoolVector<std::size_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t left = rows; left > 1; --left) {
    std::swap(order[left - 1], order[random.below(left)]);
  }
  return order;
}

std::size_t chunks_per_partition(const TrainingSet& set, std::size_t parameters,
                                 std::size_t partitions, bool for_hessians) {
  // Finer chunks end a round more evenly, but each has to clear and add a whole gradient.
  constexpr std::size_t best = 32;
  constexpr std::size_t least_work_per_parameter = 6;
  // In each round, the master accounts for every one.
  constexpr std::size_t most_in_all = 16384;
  const std::size_t entries = set.features().entries() / partitions;
  const std::size_t affordable = entries * set.outputs() / (least_work_per_parameter * parameters);
  // To clear and add a whole Hessian takes about as long as to sum it over a few dozen rows.
  const std::size_t least_rows = for_hessians && parameters <= most_factored_parameters
                                     ? std::clamp<std::size_t>(parameters / 2, 1, 256)
                                     : 1;
  const std::size_t wanted =
      std::min({best, affordable, set.rows() / partitions / least_rows, most_in_all / partitions});
  // The master holds a chunk on its way to each worker, so only a large model earns large ones.
  const std::size_t most_numbers = std::clamp(least_work_per_parameter * parameters / set.outputs(),
                                              std::size_t{1} << 20U, std::size_t{1} << 22U);
  // A row also has an offset, a label and a weight.
  const std::size_t numbers = entries + (3 * set.rows() / partitions);
  return std::max(std::bit_floor(wanted), std::bit_ceil(1 + (numbers / most_numbers)));
}

}  // namespace

Chunks::Chunks(const TrainingSet& set, std::size_t parameters, std::size_t partitions,
               std::uint64_t seed, bool for_hessians)
    : order_(shuffled_rows(set.rows(), seed)),
      per_partition_(chunks_per_partition(set, parameters, partitions, for_hessians)),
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
