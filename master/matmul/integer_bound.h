#pragma once

#include <cstdint>

#include "lib/matrix/row_source.h"

namespace firstk {

/// Bounds on the magnitudes that occur in A^power · B, partial sums included. They saturate at
/// the largest uint64.
struct IntegerBound {
  /// Of the entries of the right factor, in any round.
  std::uint64_t operand = 0;
  /// Of everything.
  std::uint64_t any = 0;
};

/// From |A|^power · |B|. Both hold int64.
IntegerBound integer_bound(const RowSource& a, const RowSource& b, int power);

}  // namespace firstk
