#pragma once

#include <cstdint>
#include <vector>

#include "lib/base/spool.h"
#include "master/jobs/train/training_set.h"

namespace firstk {

/// The rows, shuffled and cut into chunks. The cut depends only on the data, the size of the model,
/// the solver, the number of workers and the seed, since the bits of the model depend on it.
class Chunks {
 public:
  Chunks(const TrainingSet& set, std::size_t parameters, std::size_t partitions, std::uint64_t seed,
         bool for_hessians = false);

  /// A power of two.
  [[nodiscard]] std::size_t per_partition() const { return per_partition_; }
  [[nodiscard]] std::size_t entries_before(std::size_t chunk) const {
    return entries_before_[chunk];
  }

  /// The rows of the chunks from `first` on.
  [[nodiscard]] std::span<const std::size_t> rows(std::size_t first, std::size_t chunks = 1) const;
  [[nodiscard]] double weight_of_partition(std::size_t partition) const {
    return partition_weights_[partition];
  }
  /// The first rows of the shuffle.
  [[nodiscard]] std::span<const std::size_t> sample(std::size_t count) const {
    return std::span(order_).first(count);
  }

 private:
  SpoolVector<std::size_t> order_;
  std::size_t per_partition_;
  std::size_t count_;
  std::vector<std::size_t> entries_before_{0};
  std::vector<double> partition_weights_;
};

}  // namespace firstk
