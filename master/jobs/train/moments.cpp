#include "master/jobs/train/moments.h"

#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"

namespace firstk {
namespace {

[[noreturn]] void refuse_feature(const TrainingSet& set, std::size_t column) {
  set.refuse_non_finite();
  fail<InputError>("the squares of feature {} of {} overflow or underflow; scale it nearer to 1",
                   set.given_column(column) + 1, set.name());
}

void check_log_link(const TrainingSet& set, const TargetSums& targets, double mean_label) {
  const LabelRange range = set.loss_function().label_range();
  if (is_outside(range, targets.least_label)) {
    fail<InputError>("row {} of {} has the label {}; {}", targets.row_of_least + 1, set.name(),
                     targets.least_label, spell_options(advice_on(range)));
  }
  if (mean_label <= 0) {
    fail<InputError>(
        "the labels of {} have a mean of {}, and this loss needs one above 0; check @label",
        set.name(), mean_label);
  }
  if (!std::isnormal(targets.exposures)) {
    fail<InputError>(
        "the offsets of {} are too far from 0 to be logarithms; give amounts such as years as "
        "@exposure, or take their logarithm",
        set.name());
  }
}

void choose_start(const TrainingSet& set, const TargetSums& targets, Moments& moments) {
  const LossFunction& loss = set.loss_function();
  const double weight = targets.labels.weight;
  moments.curvature = loss.curvature_at_zero / static_cast<double>(set.outputs());
  moments.intercept = (loss.is_quadratic ? moments.mean_label : 0) - (targets.offsets / weight);
  // This saves Newton's method a step, and it is the first to run on categories.
  if (loss.loss == Loss::logistic && FeatureMap(set.layout()).has_categories() &&
      std::abs(moments.mean_label) < 1)
    moments.intercept += 2 * std::atanh(moments.mean_label);
  if (!loss.power) return;
  check_log_link(set, targets, moments.mean_label);
  moments.intercept = std::log(moments.mean_label) - std::log(targets.exposures / weight);
  moments.curvature *= std::pow(moments.mean_label, 2 - *loss.power);
  moments.label_peak = targets.most_label / moments.mean_label;
}

}  // namespace

Moments moments_of(const TrainingSet& set) {
  auto [targets, sums] = set.moment_sums();
  const ColumnSums& labels = targets.labels;
  if (set.shape().sparse) {
    for (ColumnSums& column : sums) column.add(0, labels.weight - column.weight);
  }
  Moments moments{.mean = zeros(sums.size()),
                  .variance = zeros(sums.size()),
                  .mean_label = labels.origin + (labels.first / labels.weight)};
  if (!std::isfinite(labels.second + (moments.mean_label * moments.mean_label))) {
    fail<InputError>("the squares of the labels of {} overflow; scale them down", set.name());
  }
  if (labels.underflows()) {
    fail<InputError>("the squares of the labels of {} underflow; scale them up", set.name());
  }
  for (std::size_t j = 0; j < sums.size(); ++j) {
    const ColumnSums& column = sums[j];
    const double offset = column.first / column.weight;
    const double mean = column.origin + offset;
    if (column.underflows() || !std::isfinite(column.second + (mean * mean)))
      refuse_feature(set, j);
    const double variance = (column.second / column.weight) - (offset * offset);
    moments.mean[j] = mean;
    // What varies only in its last bits is a constant with rounding errors.
    moments.variance[j] = variance > 1e-30 * mean * mean ? variance : 0;
  }
  moments.rows_with_weight = targets.rows_with_weight;
  choose_start(set, targets, moments);
  return moments;
}

}  // namespace firstk
