#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/io/text_lines.h"
#include "lib/matrix/block.h"

namespace firstk {

enum class Symmetry : std::uint8_t { general, symmetric, skew };

/// The banner and the size line of a Matrix Market file.
struct MtxHeader {
  Shape shape;  ///< Sparse for the coordinate format.
  bool pattern = false;
  Symmetry symmetry = Symmetry::general;
  std::size_t entries = 0;  ///< Lines of data.
};

/// Leaves `lines` on the size line. Throws InputError.
MtxHeader read_mtx_header(TextLines& lines);

/// Moves to the next line that is neither blank nor a comment. False at the end of the text.
inline bool next_data_line(TextLines& lines) {
  while (lines.next_line()) {
    if (!lines.rest_of_line().starts_with('%')) return true;
  }
  return false;
}

}  // namespace firstk
