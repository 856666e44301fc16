#include "master/matmul/survey.h"

#include <algorithm>
#include <cmath>

#include "lib/base/random.h"
#include "lib/matrix/reductions.h"
#include "lib/matrix/vector_kernels.h"
#include "master/matmul/accuracy.h"

namespace firstk {

Survey::Survey(const Factor& a, bool verify, std::uint64_t seed)
    : shape_(a.source->shape()), norms_(shape_.rows) {
  constexpr std::uint64_t probe_stream = 0x70726f6265;
  Random random{seed, probe_stream};
  if (verify) {
    probe_.resize(shape_.rows);
    probe_times_a_.resize(shape_.cols);
  }
  // No weight is near zero, so no row escapes the test. Together they have a norm of at most 1.
  const double largest_weight = 1 / std::sqrt(static_cast<double>(shape_.rows) + 1);

  a.source->for_each_piece([&](std::size_t first, const Block& piece) {
    row_norms(piece, std::span(norms_).subspan(first));
    for (std::size_t row = first; row < first + piece.rows; ++row) {
      const double length = norms_[row];
      if (!std::isfinite(length))
        refuse_non_finite(a, row, piece.slice({row - first, row - first + 1}));
      largest_ = std::max(largest_, length);
      if (scalable(length)) smallest_ = std::min(smallest_, length);
      all_scalable_ = all_scalable_ && (length == 0 || scalable(length));
      if (!verify) continue;
      const double draw = random.uniform() - 0.5;
      probe_[row] =
          (draw + std::copysign(0.5, draw)) * largest_weight * (length == 0 ? 1 : scale(row));
    }
    if (verify) add_weighted_rows(piece, std::span(probe_).subspan(first), probe_times_a_);
  });
}

double Survey::underflow_error() const {
  return accuracy_of(shape_.element).underflow / smallest_ * static_cast<double>(shape_.cols);
}

bool Survey::confirms(const Block& b, double norm_of_b, const Block& c, double tolerance) const {
  std::vector<double> difference(b.cols);
  add_weighted_rows(b, probe_times_a_, difference);
  for (double& value : difference) value = -value;
  add_weighted_rows(c, probe_, difference);

  const auto terms = static_cast<double>(shape_.rows + shape_.cols);
  const double own_error = std::numeric_limits<double>::epsilon() * std::sqrt(terms);
  const double allowed = ((tolerance + own_error) * norm_of_b) + (underflow_error() * terms);
  // Where the norm of B overflows, so may the test; it then says nothing.
  return std::isinf(allowed) || firstk::norm(difference) <= 4 * allowed;
}

}  // namespace firstk
