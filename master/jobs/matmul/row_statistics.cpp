#include "master/jobs/matmul/row_statistics.h"

#include <algorithm>
#include <cmath>

#include "lib/base/flop_count.h"
#include "lib/base/time.h"
#include "lib/matrix/reductions.h"
#include "master/jobs/matmul/accuracy.h"

namespace firstk {

RowStatistics::RowStatistics(const Factor& a, const Visit& visit)
    : shape_(a.source->shape()), norms_(shape_.rows) {
  counted_flops += 4 * static_cast<double>(a.source->entries());
  a.source->for_each_piece([&](std::size_t first, const Block& piece) {
    row_norms(piece, std::span(norms_).subspan(first));
    for (std::size_t row = first; row < first + piece.rows; ++row) {
      const double length = norms_[row];
      if (!std::isfinite(length))
        refuse_non_finite(a, row, piece.slice({row - first, row - first + 1}));
      note(length);
    }
    visit(*this, first, piece);
  });
}

RowStatistics::RowStatistics(const Shape& shape, const std::vector<double>& norms)
    : shape_(shape), norms_(norms) {
  for (const double length : norms) note(length);
}

void RowStatistics::note(double length) {
  largest_ = std::max(largest_, length);
  if (is_scalable(length)) smallest_ = std::min(smallest_, length);
  all_scalable_ = all_scalable_ && (length == 0 || is_scalable(length));
}

double RowStatistics::underflow_error() const {
  return accuracy_of(shape_.element).underflow / smallest_ * static_cast<double>(shape_.cols);
}

double usual_scaled_error(const RowStatistics& a, Element element, double norm_of_b) {
  const Accuracy accuracy = accuracy_of(element);
  const bool may_overflow = norm_of_b > accuracy.largest_number / 1e6;
  if (!a.all_scalable() || may_overflow) return never;
  return accuracy.usual_error + (norm_of_b > 0 ? a.underflow_error() / norm_of_b : 0);
}

void refuse_overflow_if_possible(const Block& c, const RowStatistics& a, double norm_of_b) {
  if (!(a.largest_norm() * norm_of_b < accuracy_of(c.element).largest_number / 2))
    refuse_overflow(c);
}

}  // namespace firstk
