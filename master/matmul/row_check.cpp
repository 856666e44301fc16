#include "master/matmul/row_check.h"

#include <algorithm>
#include <cmath>

#include "lib/base/random.h"
#include "lib/matrix/reductions.h"
#include "master/matmul/accuracy.h"

namespace firstk {

RowCheck::RowCheck(const Block& b) : norm_of_b_(frobenius_norm(b)) {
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
