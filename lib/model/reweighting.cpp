#include "lib/model/reweighting.h"

#include <algorithm>

namespace firstk {

Reweighting Reweighting::within(std::span<const RowRange> ranges) const {
  Reweighting part{.class_weights = class_weights};
  std::size_t place = 0;
  for (const RowRange& range : selected.empty() ? std::span<const RowRange>() : ranges) {
    for (std::size_t row = range.begin; row < range.end; ++row, ++place) {
      if (place % 8 == 0) part.selected.push_back(0);
      char& bits = part.selected.back();
      if (selects(row))
        bits = static_cast<char>(static_cast<unsigned char>(bits) | (1U << (place % 8)));
    }
  }
  return part;
}

Examples Reweighting::applied_to(Examples examples, std::size_t first_row) const {
  if (*this == Reweighting{}) return examples;
  std::vector<double> weights(examples.rows());
  for (std::size_t row = 0; row < weights.size(); ++row) {
    weights[row] = selects(first_row + row) ? examples.weight(row) : 0;
    // The first of two classes may be -1.
    const double index = std::max(0.0, examples.label(row));
    if (index < static_cast<double>(class_weights.size()))
      weights[row] *= class_weights[static_cast<std::size_t>(index)];
  }
  examples.weights = Bytes::adopt(std::move(weights));
  return examples;
}

}  // namespace firstk
