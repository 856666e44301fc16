#pragma once

#include <string>

#include "lib/matrix/reductions.h"
#include "lib/matrix/row_source.h"

namespace firstk {

class SpreadMatrix;

/// One side of a product, with what it takes to name it in an error.
struct Factor {
  Source source;
  std::string name;
  /// Whether `source` is the transpose of what the user gave.
  bool transposed = false;
  /// Set where the workers have read it. `source` then gives only its shape and its entries.
  std::shared_ptr<const SpreadMatrix> spread;
};

/// Through parity, a NaN or an infinity would spread to rows that never held it.
inline void refuse_non_finite(const Factor& factor, std::size_t first_row, const Block& rows) {
  refuse_non_finite(factor.name, first_row, rows, factor.transposed);
}

/// Throws RunError where a product of finite factors is not finite.
void refuse_overflow(const Block& product);

/// That of A^power · B, as the caller gets it.
Shape result_shape(const Shape& a, const Shape& b);

/// The factors for which an error may suggest the command line's option to transpose.
struct Transposable {
  bool a = false;
  bool b = false;
};

/// Throws InputError unless A^power · B exists and fits in memory.
void check_shapes(const Shape& a, std::string_view a_name, const Shape& b, std::string_view b_name,
                  int power, Transposable transposable = {});

}  // namespace firstk
