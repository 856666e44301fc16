#pragma once

#include <functional>
#include <span>

#include "codes/polynomial/polynomial_code.h"

// All blocks are dense, of float64 or of bytes in GF(2^8).

namespace firstk {

/// Adds weight · the columns `cols` of `block` to the top left of a matrix that is `width` wide.
/// Real rows are first multiplied by `row_scales`, unless that is empty.
void add_slab(double weight, const Block& block, RowRange cols, std::byte* sum, std::size_t width,
              std::span<const double> row_scales = {});

/// Rows of a matrix that is being encoded.
struct ScaledRows {
  Block block;
  /// See add_slab.
  std::vector<double> scales;
};

/// Writes these rows of a share to `out`.
void combine_rows(const Combination& combination, Element element, RowRange rows,
                  const std::function<ScaledRows(RowRange)>& read, std::byte* out);

/// The same for a matrix that is held as runs of rows, from the top.
void combine_rows(const Combination& combination, std::span<const Block> pieces, RowRange rows,
                  std::byte* out);

/// The whole share. It is `matrix` itself where nothing is cut.
Block combine(const Combination& combination, const Block& matrix);

}  // namespace firstk
