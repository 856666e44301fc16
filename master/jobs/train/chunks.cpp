#include "master/jobs/train/chunks.h"

#include <algorithm>
#include <bit>

#include "lib/model/curvature_request.h"
#include "master/jobs/train/training_set.h"

namespace firstk {
namespace {

std::size_t chunks_per_partition(const TrainingSet& set, const Chunks::Request& request) {
  const std::size_t parameters = request.parameters;
  const std::size_t partitions = request.partitions;
  // Finer chunks end a round more evenly, but each has to clear and add a whole gradient.
  constexpr std::size_t best = 32;
  constexpr std::size_t least_work_per_parameter = 6;
  // In each round, the master accounts for every one.
  constexpr std::size_t most_in_all = 16384;
  const std::size_t entries = set.entries() / partitions;
  const std::size_t affordable = entries * set.outputs() / (least_work_per_parameter * parameters);
  // To clear and add a whole Hessian takes about as long as to sum it over a few dozen rows.
  const std::size_t least_rows = request.for_hessians && parameters <= most_factored_parameters
                                     ? std::clamp<std::size_t>(parameters / 2, 1, 256)
                                     : 1;
  const std::size_t wanted =
      std::min({best, affordable, set.rows() / partitions / least_rows, most_in_all / partitions});
  // The master holds a chunk on its way to each worker, so only a large model earns large ones.
  const std::size_t most_numbers = std::clamp(least_work_per_parameter * parameters / set.outputs(),
                                              std::size_t{1} << 20U, std::size_t{1} << 22U);
  // A row also has an offset, a label and a weight.
  const std::size_t numbers = entries + (3 * set.rows() / partitions);
  return std::max(request.per_partition > 0 ? request.per_partition : std::bit_floor(wanted),
                  std::bit_ceil(1 + (numbers / most_numbers)));
}

}  // namespace

Chunks::Chunks(const TrainingSet& set, const Request& request)
    : per_partition_(chunks_per_partition(set, request)),
      partitions_(request.partitions),
      splits_(request.splits) {}

void Chunks::add_rows(std::size_t rows, std::size_t entries, double weight) {
  Partition& partition = partitions_[(entries_before_.size() - 1) / per_partition_];
  partition.rows += rows;
  partition.weight += weight;
  entries_ += entries;
}

}  // namespace firstk
