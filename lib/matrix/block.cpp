#include "lib/matrix/block.h"

#include <algorithm>
#include <functional>

namespace firstk {

std::string_view name_of(Element element) {
  if (element == Element::float64) return "float64";
  if (element == Element::gf256) return "GF(2^8)";
  return element == Element::float32 ? "float32" : "int64";
}

Block dense_block(Element element, std::size_t rows, std::size_t cols, Bytes values) {
  return {{rows, cols, element, false}, std::move(values), {}, {}};
}

Block Block::slice(RowRange range) const {
  const std::size_t first = entries_before(range.begin);
  const std::size_t count = entries_before(range.end) - first;
  Block part{{range.size(), cols, element, sparse},
             values.slice(first * size_of(element), count * size_of(element)),
             {},
             {}};
  if (sparse) {
    part.columns = columns.slice(first * sizeof(std::uint32_t), count * sizeof(std::uint32_t));
    part.offsets = offsets.slice(range.begin * sizeof(std::uint64_t),
                                 (range.size() + 1) * sizeof(std::uint64_t));
  }
  return part;
}

bool Block::well_formed() const {
  if (element > Element::last || rows > max_dimension || cols > max_dimension) return false;
  if (values.size() % size_of(element) != 0) return false;
  const std::size_t stored = values.size() / size_of(element);
  if (!sparse) return stored == rows * cols && columns.size() == 0 && offsets.size() == 0;

  if (offsets.size() != (rows + 1) * sizeof(std::uint64_t)) return false;
  const auto starts = offsets.as<std::uint64_t>();
  if (!std::is_sorted(starts.begin(), starts.end()) || entries() != stored) return false;
  if (columns.size() != stored * sizeof(std::uint32_t)) return false;
  const std::uint32_t* indices = columns.as<std::uint32_t>().data();
  for (std::size_t i = 0; i < rows; ++i) {
    const std::uint32_t* first = indices + entries_before(i);
    const std::uint32_t* last = indices + entries_before(i + 1);
    if (first == last) continue;
    if (std::adjacent_find(first, last, std::greater_equal<>()) != last) return false;
    if (*(last - 1) >= cols) return false;
  }
  return true;
}

}  // namespace firstk
