#pragma once

#include <array>
#include <tuple>

#include "lib/matrix/block.h"

namespace firstk {

/// What a row is to one split of a cross-validation.
enum class SplitRole : std::uint8_t { unused, training, held_out, both };

constexpr bool includes(SplitRole role, SplitRole part) {
  return role == part || role == SplitRole::both;
}

/// Rows of features, each with a label and a weight. Copies and slices share their memory.
struct Examples {
  Block features;
  Bytes labels;   ///< A double for each row.
  Bytes weights;  ///< Likewise, or empty where all are 1.
  Bytes offsets;  ///< Likewise, or empty where all are 0. They are added to the scores.
  Bytes splits;   ///< For each row, a SplitRole in each split. Usually there are none.

  [[nodiscard]] std::size_t rows() const { return features.rows; }
  [[nodiscard]] double label(std::size_t row) const { return labels.as<double>()[row]; }
  [[nodiscard]] double weight(std::size_t row) const {
    return weights.size() == 0 ? 1 : weights.as<double>()[row];
  }
  [[nodiscard]] double offset(std::size_t row) const {
    return offsets.size() == 0 ? 0 : offsets.as<double>()[row];
  }
  [[nodiscard]] std::size_t split_count() const { return rows() == 0 ? 0 : splits.size() / rows(); }

  [[nodiscard]] Examples slice(RowRange range) const;
  /// Copies of these rows, whose features have been gathered already. It leaves out the splits.
  [[nodiscard]] Examples with_rows(Block gathered, std::span<const std::size_t> chosen) const;
  /// Whether the sizes agree. For examples that come from outside the process.
  [[nodiscard]] bool well_formed() const;

  /// The arrays that have the same number of bytes for each row.
  static auto arrays(auto& m) { return std::array{&m.labels, &m.weights, &m.offsets, &m.splits}; }
  static auto fields(auto& m) {
    return std::tie(m.features, m.labels, m.weights, m.offsets, m.splits);
  }
};

/// One below the other. There must be at least one. A single one is not copied.
Examples stack_examples(std::span<const Examples> parts);

}  // namespace firstk
