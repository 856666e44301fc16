#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/matrix/block.h"

namespace firstk {

/// Narrows sparse rows to a few of their features. Its table has two bits for each feature, so it
/// stays in the processor's cache where the weights of all features would not.
class FeatureSubset {
 public:
  /// The features ascend, and there is at least one.
  explicit FeatureSubset(std::span<const std::uint64_t> features);

  [[nodiscard]] Block narrow(const Block& sparse) const;

 private:
  struct Word {
    /// Which of 32 features are in the subset, and how many before those are.
    std::uint32_t bits = 0;
    std::uint32_t before = 0;
  };

  std::size_t size_;
  /// The last stands for all features beyond the others.
  std::vector<Word> words_;
};

}  // namespace firstk
