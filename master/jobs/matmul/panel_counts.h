#pragma once

#include <cstddef>

#include "lib/matrix/row_source.h"
#include "master/settings.h"

namespace firstk {

/// See PlacementRequest.
struct PanelCounts {
  std::size_t least = 1;
  std::size_t best = 1;
};

/// Into how many panels to cut `a`, for products with operands like `b`.
PanelCounts panel_counts(const RowSource& a, const Shape& b, const Settings& settings);

}  // namespace firstk
