#pragma once

#include "master/input/spread_input.h"
#include "master/jobs/train/training_set.h"

namespace firstk {

/// Rows that the workers have read. The master sees only their sums, and small samples.
class SpreadSet final : public TrainingSet {
 public:
  /// The input must outlive it, and serves one set at a time. Throws InputError.
  SpreadSet(SpreadInput& input, const SpreadInput::LabelSummary& summary,
            const EncodedLabels& labels, bool is_for_function = false);

  [[nodiscard]] MomentSums moment_sums() const override;
  [[nodiscard]] CrossProducts cross_products(const Basis& basis, std::size_t count) const override;
  [[nodiscard]] double longest_row(const Basis& basis) const override;
  [[nodiscard]] std::unique_ptr<Chunks> cut(const Chunks::Request& request) const override;
  [[nodiscard]] JobFacts describe() const override;

 private:
  SpreadInput& input_;
  std::uint64_t side_checksum_;
};

}  // namespace firstk
