#pragma once

#include <span>
#include <vector>

#include "lib/matrix/block.h"

namespace firstk {

/// Measures the error of single rows of a product with B, at the cost of a few products with a
/// vector: exactly where B has few columns, and else along a few random directions.
class RowCheck {
 public:
  /// What rounding can do to one row of a product.
  struct Rounding {
    /// |a|·|B|, or a bound on it: the size of the row if no terms cancelled.
    double magnitude;
    /// What its error usually stays within. Infinite, like the next, where the row may overflow.
    double usual;
    /// What no worker that computes properly can exceed, in whatever order it adds.
    double worst;
  };

  /// A few random directions may show this many times less than the true error.
  static constexpr double leeway = 4;

  explicit RowCheck(const Block& b);

  [[nodiscard]] double norm_of_b() const { return norm_of_b_; }

  /// For each row, about ‖c − a·B‖.
  [[nodiscard]] std::vector<double> errors(const Block& a, const Block& c) const;

  /// `size` is the norm of that row of the product.
  [[nodiscard]] Rounding rounding(const Block& a, std::size_t row, double size) const;

  /// The error of the first row of `c` that rounding cannot explain, as a multiple of the worst
  /// that it can; or else 0.
  [[nodiscard]] double excess_over_rounding(const Block& a, const Block& c) const;

  /// The largest error of a row of `c`, as a multiple of tolerance·‖that row of a‖·‖B‖.
  [[nodiscard]] double excess(const Block& a, const Block& c, double tolerance) const;

  /// Whether each is well below 1, for rows of `a` with these norms. `underflow` is allowed on top.
  [[nodiscard]] bool proves_accurate(const Block& a, std::span<const double> norms, const Block& c,
                                     double tolerance, double underflow = 0) const;

 private:
  struct Probe {
    std::vector<double> direction;
    std::vector<double> b_times_direction;
  };

  Block b_;
  double norm_of_b_;
  std::vector<double> row_norms_;
  std::vector<Probe> probes_;
};

}  // namespace firstk
