#pragma once

#include <string>
#include <string_view>

#include "lib/model/examples.h"

namespace firstk {

/// How one fit changes the weights of rows that serve many fits.
struct Reweighting {
  static constexpr std::string_view kind = "reweighting";

  /// A bit for each row, the lowest first. A row whose bit is 0 gets no weight. Empty keeps all.
  std::string selected;
  /// A factor for each class, in their order. Empty for amounts, and where all are 1.
  std::vector<double> class_weights;

  /// Rows beyond the bits count as selected.
  [[nodiscard]] bool selects(std::size_t row) const {
    return row / 8 >= selected.size() ||
           ((static_cast<unsigned char>(selected[row / 8]) >> (row % 8)) & 1U) != 0;
  }
  /// For just these rows, one range after the other.
  [[nodiscard]] Reweighting within(std::span<const RowRange> ranges) const;
  /// For examples whose labels are encoded, and whose first has this number.
  [[nodiscard]] Examples applied_to(Examples examples, std::size_t first_row) const;

  bool operator==(const Reweighting&) const = default;
  static auto fields(auto& m) { return std::tie(m.selected, m.class_weights); }
};

}  // namespace firstk
