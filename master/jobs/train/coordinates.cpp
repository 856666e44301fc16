#include "master/jobs/train/coordinates.h"

#include <algorithm>
#include <cmath>

#include "lib/base/flop_count.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/model/loss.h"

namespace firstk {
namespace {

// The correlations cost rows · features².
constexpr std::size_t most_features_to_decorrelate = 400;
constexpr std::size_t correlation_budget = 300'000'000;
constexpr std::size_t sample_rows_per_feature = 20;

// Cholesky's method in place. A feature that the earlier ones explain gets a small pivot rather
// than none.
void factor_in_place(std::span<double> matrix, std::size_t size) {
  constexpr double smallest_pivot = 1e-10;
  for (std::size_t i = 0; i < size; ++i) {
    const std::span<double> row = matrix.subspan(i * size, i + 1);
    for (std::size_t j = 0; j < i; ++j) {
      row[j] = (row[j] - dot(row.first(j), matrix.subspan(j * size, j))) / matrix[(j * size) + j];
    }
    row[i] = std::sqrt(std::max(row[i] - dot(row.first(i), row.first(i)), 0.0) + smallest_pivot);
  }
}

}  // namespace

Coordinates::Coordinates(const TrainingSet& set, const Moments& moments, const Request& request)
    : Basis{false, zeros(set.cols()), zeros(set.cols())} {
  const double curvature = moments.curvature;
  if (request.intercept) {
    mean = moments.mean;
    intercept_scale = 1 / std::sqrt(curvature);
  }
  for (std::size_t j = 0; j < set.cols(); ++j) {
    const double offset = moments.mean[j] - mean[j];
    const double spread = moments.variance[j] + (offset * offset);
    // The best weight of a feature that says nothing is 0.
    scale[j] = spread == 0 ? 0 : 1 / std::sqrt((curvature * spread) + request.l2);
  }
  if (request.decorrelation == Decorrelation::none || set.cols() < 2 ||
      set.cols() > most_features_to_decorrelate)
    return;
  const std::size_t affordable = correlation_budget / (set.cols() * set.cols());
  const std::size_t enough = std::max(sample_rows_per_feature * set.cols(), affordable / 4);
  if (request.decorrelation == Decorrelation::where_cheap) {
    // Then it costs about as much as one gradient over dense rows.
    if (enough * set.cols() * set.cols() <= 5 * set.entries()) {
      factor_correlations(set, curvature, std::min(set.rows(), enough));
    }
  } else if (set.rows() <= affordable) {
    factor_correlations(set, curvature, set.rows());
  } else if (request.decorrelation == Decorrelation::sampled) {
    factor_correlations(set, curvature, std::min(set.rows(), enough));
  }
}

void Coordinates::factor_correlations(const TrainingSet& set, double curvature,
                                      std::size_t sample_rows) {
  const std::size_t size = set.cols();
  counted_flops += static_cast<double>(sample_rows * size * size);
  CrossProducts sample = set.cross_products(*this, sample_rows);
  const double sample_weight = sample.weight;
  factor = std::move(sample.matrix);
  if (sample_weight == 0) return factor.clear();
  // The true diagonal is 1. The penalty supplies a part, and a sample may fall short or overshoot.
  std::vector<double> norms(size);
  for (std::size_t j = 0; j < size; ++j) {
    norms[j] = std::sqrt(std::max(sample_weight / curvature, factor[(j * size) + j]));
  }
  const double trust =
      sample_rows == set.rows() ? 1 : 1 - (0.2 * static_cast<double>(size) / sample_rows);
  for (std::size_t j = 0; j < size; ++j) {
    for (std::size_t k = 0; k < j; ++k) factor[(j * size) + k] *= trust / (norms[j] * norms[k]);
    factor[(j * size) + j] = 1;
  }
  factor_in_place(factor, size);
}

std::vector<double> Coordinates::largest_slopes(std::span<const double> gradient) const {
  const std::size_t size = scale.size();
  std::vector<double> slopes = zeros(gradient.size());
  for (std::size_t first = 0; first < gradient.size(); first += size + 1) {
    const std::span<const double> weights = gradient.subspan(first, size);
    const double of_intercept =
        intercept_scale > 0 ? std::abs(gradient[first + size]) / intercept_scale : 0;
    slopes[first + size] = of_intercept;
    for (std::size_t j = 0; j < size; ++j) {
      if (scale[j] == 0) continue;
      const double slope = factor.empty() ? weights[j] : dot(factor_row(j), weights.first(j + 1));
      slopes[first + j] = (std::abs(slope) / scale[j]) + (std::abs(mean[j]) * of_intercept);
    }
  }
  return slopes;
}

}  // namespace firstk
