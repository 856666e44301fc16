#pragma once

#include <span>
#include <vector>

#include "lib/matrix/block.h"

namespace firstk {

/// Measures the error of single rows of a product with B, at the cost of a few products with a
/// vector: exactly where B has few columns, and else along a few random directions.
class RowCheck {
 public:
  explicit RowCheck(const Block& b);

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

  /// For each row, about ‖c − a·B‖.
  [[nodiscard]] std::vector<double> errors(const Block& a, const Block& c) const;

  std::vector<Probe> probes_;
  double norm_of_b_;
};

}  // namespace firstk
