#pragma once

#include <functional>
#include <span>

#include "codes/rows/parity.h"
#include "lib/base/spool.h"
#include "master/jobs/matmul/factor.h"

namespace firstk {

/// What one pass over A yields: the scale of each row.
class RowStatistics {
 public:
  /// Sees each piece of A once its norms are known, and so shares the pass.
  using Visit =
      std::function<void(const RowStatistics& so_far, std::size_t first_row, const Block&)>;

  /// Throws InputError where A is not finite.
  RowStatistics(const Factor& a, const Visit& visit);
  /// For a matrix whose norms are known.
  RowStatistics(const Shape& shape, const std::vector<double>& norms);

  [[nodiscard]] double norm(std::size_t row) const { return norms_[row]; }
  [[nodiscard]] std::span<const double> norms(RowRange rows) const {
    return std::span(norms_).subspan(rows.begin, rows.size());
  }
  [[nodiscard]] double scale(std::size_t row) const { return scale_of_row(norms_[row]); }
  /// False where a row is so large or small that scaling it would overflow.
  [[nodiscard]] bool all_scalable() const { return all_scalable_; }
  [[nodiscard]] double largest_norm() const { return largest_; }

  /// What underflow may add to the error of a scaled row of a product.
  [[nodiscard]] double underflow_error() const;

 private:
  void note(double length);

  Shape shape_;
  SpoolVector<double> norms_;
  double smallest_ = 1;  // Among the scalable norms, and at most 1.
  double largest_ = 0;
  bool all_scalable_ = true;
};

/// The usual error of a worker's result for one scaled row, as a multiple of ‖B‖. `never` where
/// scaled rows cannot be trusted at all.
double usual_scaled_error(const RowStatistics& a, Element element, double norm_of_b);

/// Where the factors are too small to overflow, an entry that is not finite is a worker's fault.
void refuse_overflow_if_possible(const Block& c, const RowStatistics& a, double norm_of_b);

}  // namespace firstk
