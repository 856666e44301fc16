#pragma once

#include <cstdint>
#include <vector>

#include "lib/model/splits.h"
#include "lib/wire/input_messages.h"

namespace firstk {

class TrainingSet;

/// The rows, cut into chunks. The cut depends only on the data, the size of the model, the method,
/// the number of workers and the seed, since the bits of the model depend on it.
class Chunks {
 public:
  struct Request {
    std::size_t parameters = 0;
    std::size_t partitions = 1;
    std::uint64_t seed = 0;
    bool for_hessians = false;
    /// Whether each partition must be like the whole, even where the rows are sorted.
    bool mixes = true;
    Splits splits;
    /// A power of two, or 0 to go by the sizes of the data and the model.
    std::size_t per_partition = 0;
    /// Whether a round may take only some rows of a chunk.
    bool takes_batches = true;
  };

  Chunks(const Chunks&) = delete;
  Chunks& operator=(const Chunks&) = delete;
  virtual ~Chunks() = default;

  /// A power of two.
  [[nodiscard]] std::size_t per_partition() const { return per_partition_; }
  [[nodiscard]] std::size_t count() const { return per_partition_ * partitions_.size(); }
  [[nodiscard]] std::size_t entries_before(std::size_t chunk) const {
    return entries_before_[chunk];
  }
  [[nodiscard]] double weight_of_partition(std::size_t partition) const {
    return partitions_[partition].weight;
  }
  [[nodiscard]] std::size_t rows_of_partition(std::size_t partition) const {
    return partitions_[partition].rows;
  }

  /// So many random rows, which are worth taking only up to about `most_sampled` entries.
  [[nodiscard]] virtual Examples sample(std::size_t count) const = 0;
  [[nodiscard]] virtual double most_sampled() const = 0;

  /// The chunk's rows. Where the workers load them, this has only their form.
  virtual Examples read(std::size_t chunk) = 0;
  [[nodiscard]] virtual bool are_loaded() const { return false; }
  /// See DataRequest::owners.
  [[nodiscard]] virtual std::vector<WorkerId> owners() const { return {}; }
  /// Only for chunks that are loaded. It needs the session's lock.
  virtual Load load(std::size_t /*chunk*/, WorkerId /*worker*/) { return {}; }

 protected:
  Chunks(const TrainingSet& set, const Request& request);

  [[nodiscard]] const Splits& splits() const { return splits_; }

  /// Call these for the rows of one chunk after the other.
  void add_rows(std::size_t rows, std::size_t entries, double weight);
  void end_chunk() { entries_before_.push_back(entries_); }

 private:
  struct Partition {
    std::size_t rows = 0;
    double weight = 0;
  };

  std::size_t per_partition_;
  std::vector<Partition> partitions_;
  std::vector<std::size_t> entries_before_{0};
  std::size_t entries_ = 0;
  Splits splits_;
};

}  // namespace firstk
