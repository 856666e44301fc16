#pragma once

#include <cstddef>
#include <cstdint>

#include "lib/io/common/text_file.h"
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

/// Walks through the lines of a Matrix Market file that are neither blank nor comments.
struct MtxLines {
  /// False at the end of the text, where `line` stays at the last line.
  bool next() {
    while (!rest.empty()) {
      std::string_view words = line = take_line(rest);
      if (const std::string_view first = take_word(words); !first.empty() && first[0] != '%')
        return true;
    }
    return false;
  }

  [[noreturn]] void refuse(std::string_view cause, std::string_view remedy) const {
    file.refuse(line, {}, cause, remedy);
  }

  TextFile file;
  /// The text after this line, and what is unread of this line.
  std::string_view rest;
  std::string_view line;
};

/// `lines` must be at the top, and is left on the size line. Throws InputError.
MtxHeader read_mtx_header(MtxLines& lines);

}  // namespace firstk
