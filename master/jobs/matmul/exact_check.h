#pragma once

#include <cstdint>
#include <vector>

#include "lib/base/random.h"
#include "lib/matrix/block.h"

// Freivalds' test for integers, with random weights of 64 bits and sums modulo 2^128. No error of
// an int64 is lost in such a sum, so a wrong product passes with a chance of 2^−64. A and B hold
// whole numbers as int64 or float64, and C is int64.

namespace firstk {

__extension__ using Wide = unsigned __int128;

/// Tests a whole product, without reading A again.
class ExactCheck {
 public:
  ExactCheck(const Shape& a, std::uint64_t seed);

  /// Takes all rows of A, in order.
  void add(const Block& rows);
  [[nodiscard]] bool saw_the_same(const ExactCheck& other) const { return sums_ == other.sums_; }

  /// Whether rᵀC is (rᵀA)·B.
  [[nodiscard]] bool confirms(const Block& b, const Block& c) const;

 private:
  Random from_first_row_;
  Random from_next_row_;
  std::vector<Wide> sums_;
};

/// Tests each row of a product with B by itself.
class ExactRowCheck {
 public:
  explicit ExactRowCheck(const Block& b);

  /// The rows in which c·v is not a·(B·v).
  [[nodiscard]] std::vector<std::size_t> wrong_rows(const Block& a, const Block& c) const;

 private:
  std::vector<Wide> direction_;
  std::vector<Wide> b_times_direction_;
};

}  // namespace firstk
