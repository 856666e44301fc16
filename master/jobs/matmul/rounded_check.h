#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "lib/base/random.h"
#include "master/jobs/matmul/row_statistics.h"

namespace firstk {

/// How a product came about.
struct ProductOrigin {
  /// The accuracy that the scheme promises.
  double tolerance = 0;
  /// Whether a row was decoded, and so shares the rounding errors of other rows.
  std::function<bool(std::size_t row)> decoded;
};

/// What a test has found wrong with a product.
struct Findings {
  /// Those that are off, in order.
  std::vector<std::size_t> rows;
  /// Whether something is off by more than a worker's rounding is likely to explain.
  bool alarming = false;
};

/// Freivalds' test for floating-point numbers.
///
/// For a random r over each band of rows, the residual rᵀC − (rᵀA)·B is the sum of the rows'
/// errors. It vouches for each row of C that is over a hundred times as large, and the others are
/// measured one by one against A. So is the whole band where the residual is large. Only those
/// measurements find fault, so rounding errors that happen to be large cost time, but raise no
/// false alarm.
class RoundedCheck {
 public:
  RoundedCheck(const Shape& a, std::uint64_t seed);

  /// Takes all rows of A, in order, once `statistics` has their norms.
  void add(const RowStatistics& statistics, std::size_t first, const Block& rows);
  [[nodiscard]] bool saw_the_same(const RoundedCheck& other) const { return sums_ == other.sums_; }

  [[nodiscard]] Findings examine(const RowSource& a, const RowStatistics& statistics,
                                 const Block& b, double norm_of_b, const Block& c,
                                 const ProductOrigin& origin) const;

 private:
  /// −(rᵀA)·B over these rows, which are whole bands.
  [[nodiscard]] std::vector<double> minus_expected(RowRange rows, const Block& b) const;

  Random random_;
  std::size_t band_rows_;
  /// r, with each row of A scaled to a norm of 1.
  SpoolVector<double> weights_;
  /// rᵀA for each band.
  SpoolVector<double> sums_;
};

}  // namespace firstk
