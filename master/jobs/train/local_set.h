#pragma once

#include <atomic>

#include "lib/io/labelled_data.h"
#include "master/jobs/train/training_set.h"

namespace firstk {

/// Rows that the master has, and sends to the workers.
class LocalSet final : public TrainingSet {
 public:
  /// The data must outlive it. Throws InputError.
  LocalSet(const LabelledData& data, EncodedLabels labels);

  [[nodiscard]] const RowSource& features() const { return *features_; }
  [[nodiscard]] double weight(std::size_t row) const { return targets_.weight(row); }
  [[nodiscard]] Examples gather(std::span<const std::size_t> rows, BufferPool& pool) const;

  [[nodiscard]] MomentSums moment_sums() const override;
  void refuse_non_finite() const override;
  [[nodiscard]] CrossProducts cross_products(const Basis& basis, std::size_t count) const override;
  [[nodiscard]] double longest_row(const Basis& basis) const override;
  [[nodiscard]] std::unique_ptr<Chunks> cut(const Chunks::Request& request) const override;
  [[nodiscard]] JobFacts describe() const override;

  /// A program that has the file mapped too can write to it and leave its size and time unchanged.
  /// So `gather` compares each row of a mapped file with a checksum.
  void require_unchanged() const override;

 private:
  /// Reads all rows in order, in pieces that fit the processor's cache.
  [[nodiscard]] RowScan scan() const;

  const LabelledData& data_;
  Source features_;
  /// All that the rows have, but for their features.
  Examples targets_;
  /// One for each row, of which the first `noted_` are known. Empty where the rows lie in no file.
  mutable SpoolVector<std::uint32_t> checksums_;
  mutable std::size_t noted_ = 0;
  mutable std::atomic<bool> has_changed_ = false;
};

/// The master's rows are always shuffled: one by one, or in runs where only whole sums count.
class ShuffledChunks final : public Chunks {
 public:
  ShuffledChunks(const LocalSet& set, const Request& request);

  /// The rows of the chunks from `first` on.
  [[nodiscard]] std::span<const std::size_t> rows(std::size_t first, std::size_t chunks = 1) const;

  [[nodiscard]] Examples sample(std::size_t count) const override;
  [[nodiscard]] double most_sampled() const override { return 4e6; }
  Examples read(std::size_t chunk) override;

 private:
  const LocalSet& set_;
  SpoolVector<std::size_t> order_;
  BufferPool pool_;
};

}  // namespace firstk
