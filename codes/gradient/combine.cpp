#include "codes/gradient/combine.h"

#include <algorithm>

#include "lib/matrix/gf256.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {

void add_slab(double weight, const Block& block, RowRange cols, std::byte* sum, std::size_t width,
              std::span<const double> row_scales) {
  if (cols.size() == 0 || weight == 0) return;
  // Whole rows are one run of memory, which matters where they are short.
  const bool whole = cols.size() == block.cols && width == block.cols && row_scales.empty();
  const std::size_t length = whole ? block.entries() : cols.size();
  for (std::size_t i = 0; i < (whole ? 1 : block.rows); ++i) {
    const std::size_t first = (i * block.cols) + cols.begin;
    if (block.element == Element::gf256) {
      gf256::add_scaled(static_cast<std::uint8_t>(weight),
                        block.values.as<std::uint8_t>().subspan(first, length),
                        {reinterpret_cast<std::uint8_t*>(sum) + (i * width), length});
    } else {
      add_scaled(row_scales.empty() ? weight : weight * row_scales[i],
                 block.values.as<double>().subspan(first, length),
                 {reinterpret_cast<double*>(sum) + (i * width), length});
    }
  }
}

void combine_rows(const Combination& combination, Element element, RowRange rows,
                  const std::function<ScaledRows(RowRange)>& read, std::byte* out) {
  const std::size_t width = combination.cols.length;
  const std::size_t row_bytes = width * size_of(element);
  // A band of the sum stays in the cache while all blocks are added to it.
  const std::size_t band = std::max<std::size_t>(8, (std::size_t{1} << 17U) / (row_bytes + 1));
  for (std::size_t top = rows.begin; top < rows.end; top += band) {
    const std::size_t height = std::min(band, rows.end - top);
    std::byte* sum = out + ((top - rows.begin) * row_bytes);
    std::fill_n(sum, height * row_bytes, std::byte{0});
    auto weight = combination.weights.begin();
    for (const RowRange slab : combination.rows.ranges) {
      const std::size_t first = std::min(slab.end, slab.begin + top);
      const ScaledRows part = read({first, std::min(slab.end, first + height)});
      for (const RowRange cols : combination.cols.ranges) {
        add_slab(*weight++, part.block, cols, sum, width, part.scales);
      }
    }
  }
}

void combine_rows(const Combination& combination, std::span<const Block> pieces, RowRange rows,
                  std::byte* out) {
  std::vector<std::size_t> ends;
  for (const Block& piece : pieces) ends.push_back((ends.empty() ? 0 : ends.back()) + piece.rows);
  const auto piece_at = [&](std::size_t row) {
    return std::upper_bound(ends.begin(), ends.end() - 1, row) - ends.begin();
  };
  const auto read = [&](RowRange range) {
    const auto index = piece_at(range.begin);
    const std::size_t top = ends[index] - pieces[index].rows;
    return ScaledRows{pieces[index].slice({range.begin - top, range.end - top})};
  };
  const Element element = pieces[0].element;
  for (std::size_t top = rows.begin; top < rows.end;) {
    // Stop wherever a slab passes into another piece, so that nothing has to be copied.
    std::size_t bottom = rows.end;
    for (const RowRange slab : combination.rows.ranges) {
      if (top >= slab.size()) continue;
      bottom = std::min(bottom, ends[piece_at(slab.begin + top)] - slab.begin);
    }
    combine_rows(combination, element, {top, bottom}, read, out);
    out += (bottom - top) * combination.cols.length * size_of(element);
    top = bottom;
  }
}

Block combine(const Combination& combination, const Block& matrix) {
  if (combination.is_identity()) return matrix;
  const std::size_t rows = combination.rows.length;
  const Buffer share(rows * combination.cols.length * size_of(matrix.element));
  combine_rows(combination, {&matrix, 1}, {0, rows}, share.data());
  return dense_block(matrix.element, rows, combination.cols.length, share.bytes());
}

}  // namespace firstk
