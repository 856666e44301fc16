#include "master/jobs/train/expected_sum.h"

#include <algorithm>
#include <cmath>

#include "lib/base/random.h"
#include "lib/model/curvature_sums.h"
#include "lib/model/gradient_spec.h"
#include "lib/model/loss.h"
#include "lib/wire/packing.h"

namespace firstk {
namespace {

/// Infinite where either has a number that is not finite.
double largest_difference(std::span<const double> a, std::span<const double> b) {
  double largest = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    const double difference = std::abs(a[i] - b[i]);
    if (!std::isfinite(difference)) return never;
    largest = std::max(largest, difference);
  }
  return largest;
}

}  // namespace

ExpectedSum::ExpectedSum(const Problem& problem, AuditSum sum, Examples rows)
    : problem_(problem), sum_(std::move(sum)), rows_(std::move(rows)), exact_(compute(0)) {}

bool ExpectedSum::agrees_with(std::span<const double> found) {
  // A model of the user's own may compute in single precision.
  const double nudge = problem_.linear() ? 1e-13 : 1e-7;
  const auto part_agrees = [&](std::span<const double> part, std::size_t first) {
    const std::span<const double> exact = std::span(exact_).subspan(first, part.size());
    double size = 0;
    for (const double number : exact) size = std::max(size, std::abs(number));
    const double excess = largest_difference(part, exact) - (1e4 * nudge * size);
    if (excess <= 0) return true;
    if (nudged_.empty()) nudged_ = compute(nudge);
    // Where the master's own sum is not finite, nothing can be held against the worker.
    return !(excess > 100 * largest_difference(exact, std::span(nudged_).subspan(first)));
  };
  return part_agrees(found.first(found.size() - 1), 0) &&
         part_agrees(found.last(1), exact_.size() - 1);
}

Vector ExpectedSum::compute(double nudge) const {
  Random random{0};
  const auto nudged = [&](double number) {
    return number * (1 + (nudge * (random.uniform() - 0.5)));
  };
  const Block& given = sum_.parameters;
  Vector numbers;
  for (const double number : given.values.as<double>()) numbers.push_back(nudged(number));
  const Block parameters = dense_block(given.rows, given.cols, std::move(numbers));

  const auto spec = unpack<GradientSpec>(sum_.gradient);
  const std::optional<CurvatureRequest>& curvature = spec.curvature;
  Vector total(curvature ? curvature->result_size(given) : given.entries() + 1);
  Vector weights(rows_.rows());
  for (std::size_t row = 0; row < weights.size(); ++row) weights[row] = nudged(rows_.weight(row));
  Examples rows = rows_;
  // A model of the user's own may take no weights.
  if (nudge > 0 && (problem_.linear() || rows.weights.size() > 0))
    rows.weights = Bytes::adopt(std::move(weights));
  if (curvature) {
    add_curvature(*curvature, function_of(loss_named(spec.model)), parameters, rows, total);
  } else {
    total.back() = problem_.function().add_gradient(rows, parameters.values.as<double>(),
                                                    std::span(total).first(given.entries()));
  }
  return total;
}

}  // namespace firstk
