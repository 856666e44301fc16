#include "master/jobs/matmul/row_check.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/random.h"
#include "lib/matrix/blas_product.h"
#include "lib/matrix/reductions.h"
#include "lib/matrix/vector_kernels.h"
#include "master/jobs/matmul/accuracy.h"

namespace firstk {

RowCheck::RowCheck(const Block& b) : b_(b), norm_of_b_(frobenius_norm(b)), row_norms_(b.rows) {
  row_norms(b, row_norms_);
  constexpr std::size_t most_probes = 4;
  Random random{b.rows, b.cols};
  for (std::size_t index = 0; index < std::min(most_probes, b.cols); ++index) {
    std::vector<double> direction(b.cols);
    if (b.cols <= most_probes) {
      direction[index] = 1;
    } else {
      // The squares of an error's projections then add up to its own square, on average.
      for (double& value : direction) value = random.gaussian() / std::sqrt(double{most_probes});
    }
    probes_.push_back({direction, times_vector(b, direction)});
  }
}

std::vector<double> RowCheck::errors(const Block& a, const Block& c) const {
  std::vector<double> errors(a.rows);
  for (const Probe& probe : probes_) {
    const std::vector<double> expected = times_vector(a, probe.b_times_direction);
    const std::vector<double> found = times_vector(c, probe.direction);
    for (std::size_t i = 0; i < a.rows; ++i)
      errors[i] = std::hypot(errors[i], found[i] - expected[i]);
  }
  return errors;
}

// Each addition is off by at most half an epsilon of its sum. No partial sum is larger than all
// terms of one sign together, which is the mean of the magnitude and the size.
RowCheck::Rounding RowCheck::rounding(const Block& a, std::size_t row, double size) const {
  double magnitude = 0;
  with_number_type(a.element, [&]<class T>(T) {
    const Row<T> entries = a.row<T>(row);
    for (std::size_t e = 0; e < entries.values.size(); ++e) {
      magnitude += std::abs(static_cast<double>(entries.values[e])) * row_norms_[entries.column(e)];
    }
  });
  const Accuracy accuracy = accuracy_of(b_.element);
  if (!(magnitude < accuracy.largest_number / 2)) return {magnitude, HUGE_VAL, HUGE_VAL};

  const std::size_t terms = a.entries_before(row + 1) - a.entries_before(row);
  const bool single = b_.element == Element::float32;
  const std::size_t run =
      single && !b_.sparse ? std::min(terms, b_.cols == 1 ? deepest_sgemv : deepest_sgemm) : terms;
  // The runs are added up in turn, and the products are rounded too.
  const std::size_t roundings = run + (longest_float32_sum / deepest_sgemm) + 8;
  // In float64, what we compare with is rounded as much again.
  const double each = accuracy.epsilon / (single ? 2 : 1);
  const double partial_sum = (magnitude + std::min(magnitude, size)) / 2;
  const double underflow = accuracy.underflow * static_cast<double>((terms + 1) * b_.cols);
  return {magnitude, (2 * accuracy.usual_error * magnitude) + underflow,
          (static_cast<double>(roundings) * each * partial_sum) + underflow};
}

double RowCheck::excess_over_rounding(const Block& a, const Block& c) const {
  const std::vector<double> found = errors(a, c);
  std::vector<double> sizes(a.rows);
  row_norms(c, sizes);
  for (std::size_t i = 0; i < a.rows; ++i) {
    const double worst = rounding(a, i, sizes[i]).worst;
    if (found[i] <= worst / leeway || std::isinf(worst)) continue;
    std::vector<double> difference = row_times(a, i, b_);
    add_weighted_rows(c.slice({i, i + 1}), std::array{-1.0}, difference);
    const double error = norm(difference);
    if (!(error <= worst)) return error / worst;
  }
  return 0;
}

double RowCheck::excess(const Block& a, const Block& c, double tolerance) const {
  const double underflow = accuracy_of(c.element).underflow * static_cast<double>(a.cols + 1) *
                           static_cast<double>(c.cols);
  std::vector<double> norms(a.rows);
  row_norms(a, norms);
  const std::vector<double> found = errors(a, c);
  double largest = 0;
  for (std::size_t i = 0; i < a.rows; ++i) {
    if (std::isnan(found[i])) return HUGE_VAL;
    if (found[i] > 0)
      largest = std::max(largest, found[i] / ((tolerance * norms[i] * norm_of_b_) + underflow));
  }
  return largest;
}

bool RowCheck::proves_accurate(const Block& a, std::span<const double> norms, const Block& c,
                               double tolerance, double underflow) const {
  // A few random directions may show less than the true error.
  constexpr double margin = 3;
  const std::vector<double> found = errors(a, c);
  for (std::size_t i = 0; i < a.rows; ++i) {
    if (!(found[i] <= (tolerance / margin * norms[i] * norm_of_b_) + underflow)) return false;
  }
  return true;
}

}  // namespace firstk
