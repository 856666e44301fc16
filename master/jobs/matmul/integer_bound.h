#pragma once

#include <cstdint>

#include "master/jobs/matmul/factor.h"

namespace firstk {

/// Bounds on the magnitudes that occur in A^power · B, partial sums included. They saturate at
/// the largest uint64.
struct IntegerBound {
  /// Of the entries of the right factor, in any round.
  std::uint64_t operand = 0;
  /// Of everything.
  std::uint64_t any = 0;

  [[nodiscard]] bool fits() const { return any <= INT64_MAX; }
};

/// From |A|^power · |B|. Both hold int64. The bound fits wherever that product and those before
/// it do, unless showing so would take more than a few seconds.
IntegerBound integer_bound(const RowSource& a, const RowSource& b, int power);
/// The same by passes on the workers. If they have B too, it is the transpose of A.
IntegerBound spread_integer_bound(const SpreadMatrix& a, const Factor& b, int power);

}  // namespace firstk
