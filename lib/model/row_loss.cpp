#include "lib/model/row_loss.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/matrix/simd.h"
#include "lib/model/loss.h"

namespace firstk {
namespace {

// A row that is far on the wrong side has a slope and next to no curvature. It gets this much of
// its slope as curvature, so that Newton's step along it stays finite.
constexpr double least_curvature = 1e-6;

/// The exact sum is about high + low.
struct PreciseSum {
  double high = 0;
  double low = 0;
};

// Ogita, Rump and Oishi's Dot2. The explicit fma keeps a compiler from fusing the lines after it.
FIRSTK_IN_KERNEL void add_precisely(double x, double y, double& high, double& low) {
  const double product = std::fma(x, y, 0.0);
  const double sum = high + product;
  const double added = sum - high;
  low += std::fma(x, y, -product) + ((high - (sum - added)) + (product - added));
  high = sum;
}

FIRSTK_IN_KERNEL PreciseSum score_in_lanes(Row<double> row, std::span<const double> weights) {
  constexpr std::size_t sums = 8;
  PreciseSum sum{weights.back()};
  std::size_t e = 0;
  if (row.columns.empty() && row.values.size() >= 2 * sums) {
    std::array<double, sums> high{};
    std::array<double, sums> low{};
    for (; e + sums <= row.values.size(); e += sums) {
#pragma omp simd
      for (std::size_t lane = 0; lane < sums; ++lane) {
        add_precisely(row.values[e + lane], weights[e + lane], high[lane], low[lane]);
      }
    }
    for (std::size_t lane = 0; lane < sums; ++lane) {
      add_precisely(high[lane], 1, sum.high, sum.low);
      sum.low += low[lane];
    }
  }
  for (; e < row.values.size(); ++e) {
    add_precisely(row.values[e], weights[row.column(e)], sum.high, sum.low);
  }
  return sum;
}

PreciseSum precise_score(Row<double> row, std::span<const double> weights) {
  return vectorized([&] { return score_in_lanes(row, weights); });
}

}  // namespace

void evaluate_rows(const LossFunction& loss, const Examples& examples, RowRange rows,
                   std::span<double> scores, std::span<double> values) {
  if (rows.size() == 0) return;
  const std::size_t outputs = scores.size() / rows.size();
  const std::span<const double> labels = examples.labels.as<double>().subspan(rows.begin);
  for (std::size_t i = 0; examples.offsets.size() > 0 && i < rows.size(); ++i)
    scores[i * outputs] += examples.offset(rows.begin + i);
  if (loss.of_many_rows != nullptr && outputs == 1)
    return loss.of_many_rows(labels, scores, values);
  for (std::size_t i = 0; i < rows.size(); ++i)
    values[i] = loss.value_and_slopes(labels[i], scores.subspan(i * outputs, outputs));
}

RowLoss::RowLoss(const LossFunction& loss, const Examples& examples,
                 std::span<const double> parameters, std::size_t outputs, bool is_expected)
    : loss_(loss),
      examples_(examples),
      parameters_(parameters),
      width_(parameters.size() / outputs),
      is_expected_(is_expected),
      slopes_(outputs),
      shares_(outputs) {}

double RowLoss::evaluate(std::size_t row) {
  weight_ = examples_.weight(row);
  if (loss_.scores_each_class())
    return weight_ * evaluate_softmax(examples_.features.row<double>(row), examples_.label(row));
  if (weight_ == 0) return shares_[0] = slopes_[0] = 0;
  if (row < batch_.begin || row >= batch_.end) evaluate_batch(row);
  slopes_[0] = batch_slopes_[row - batch_.begin];
  shares_[0] = batch_shares_[row - batch_.begin];
  if (loss_.curvature_fades && !is_expected_)
    shares_[0] = std::max(shares_[0], least_curvature * std::abs(slopes_[0]));
  return weight_ * batch_values_[row - batch_.begin];
}

void RowLoss::evaluate_batch(std::size_t first) {
  // Long rows would leave the cache before their second use.
  constexpr std::size_t most_entries = 2048;
  const Block& features = examples_.features;
  const std::size_t count =
      std::min({batch_rows, features.rows - first,
                1 + (most_entries * features.rows / (1 + features.entries()))});
  batch_ = {first, first + count};
  const std::span<const double> labels = examples_.labels.as<double>().subspan(first, count);
  // A score near a huge label keeps its low part only if the label is taken off first.
  const auto shift = [&](std::size_t i) { return loss_.is_quadratic ? labels[i] : 0; };
  vectorized([&] {
    for (std::size_t i = 0; i < count; ++i) {
      const auto [high, low] =
          score_in_lanes(features.row<double>(first + i), parameters_.first(width_));
      batch_slopes_[i] = (high - (shift(i) - examples_.offset(first + i))) + low;
    }
  });
  if (loss_.curvature_by_slope != nullptr && !is_expected_) {
    loss_.of_many_rows(labels, std::span(batch_slopes_).first(count), batch_values_);
    for (std::size_t i = 0; i < count; ++i)
      batch_shares_[i] = loss_.curvature_by_slope(labels[i], batch_slopes_[i]);
    return;
  }
  const bool takes_mean = is_expected_ && loss_.has_log_link();
  const std::array<double, 1> unit{1};
  for (std::size_t i = 0; i < count; ++i) {
    double& slope = batch_slopes_[i];
    double& share = batch_shares_[i] = slope;
    loss_.curvature_times(takes_mean ? std::exp(share) : labels[i], {&share, 1}, unit);
    batch_values_[i] = loss_.value_and_slopes(labels[i] - shift(i), {&slope, 1});
    if (takes_mean) batch_values_[i] = slope * slope / (2 * share);
  }
}

double RowLoss::evaluate_softmax(Row<double> row, double label) {
  own_ = class_of(label, shares_.size());
  const auto score = [&](std::size_t k) {
    return precise_score(row, parameters_.subspan(k * width_, width_));
  };
  const PreciseSum own = score(own_);
  for (std::size_t k = 0; k < shares_.size(); ++k) {
    const PreciseSum other = k == own_ ? own : score(k);
    shares_[k] = (other.high - own.high) + (other.low - own.low);
  }
  const double value = softmax(shares_);
  top_ = static_cast<std::size_t>(std::ranges::max_element(shares_) - shares_.begin());
  // Summing the other classes keeps the digits that 1 − probability would lose.
  double others = 0;
  for (std::size_t k = 0; k < shares_.size(); ++k) others += k == own_ ? 0 : shares_[k];
  slopes_ = shares_;
  slopes_[own_] = -others;
  if (shares_[own_] < least_curvature) {
    shares_[own_] = least_curvature;
    for (double& share : shares_) share /= others + least_curvature;
  }
  return value;
}

double RowLoss::softmax_curvature(std::size_t output) const {
  double others = 1 - shares_[output];
  if (output == top_) {
    others = 0;
    for (std::size_t k = 0; k < shares_.size(); ++k) others += k == top_ ? 0 : shares_[k];
  }
  return share(output) * others;
}

double RowLoss::pair_curvature(std::size_t k, std::size_t l) const {
  return loss_.scores_each_class() ? share(k) * shares_[l] : share(0);
}

double RowLoss::slope_along(std::span<const double> change) const {
  if (!loss_.scores_each_class()) return slope(0) * change[0];
  double sum = 0;
  for (std::size_t k = 0; k < change.size(); ++k) sum += slope(k) * (change[k] - change[own_]);
  return sum;
}

void RowLoss::centre(std::span<double> change) const {
  if (!loss_.scores_each_class()) return;
  const double of_top = change[top_];
  double mean = 0;
  for (std::size_t k = 0; k < change.size(); ++k) mean += shares_[k] * (change[k] -= of_top);
  for (double& entry : change) entry -= mean;
}

bool RowLoss::is_flattened_by(std::span<const double> change) const {
  if (loss_.is_quadratic) return false;
  for (std::size_t k = 0; k < change.size(); ++k) {
    if (slope(k) == 0) continue;
    // Under a log link, no loss is flat where its slope is 0. Its curvature follows the score.
    if (loss_.has_log_link() ? std::abs(change[k]) > 0.5
                             : shares_[k] / slopes_[k] * change[k] < -0.5)
      return true;
  }
  return false;
}

}  // namespace firstk
