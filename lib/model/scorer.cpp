#include "lib/model/scorer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/io/common/text.h"

namespace firstk {

Scorer::Scorer(const Model& model, const LabelledData& data)
    : function_(function_of(model.loss, model.tweedie_power)),
      data_(data),
      finder_(data.labels, model.classes),
      names_(model.classes) {
  // Classes that differ only in how an accent is encoded are one to a reader of the file.
  for (std::string& name : names_) name = normalized(name);
  if (names_.size() == 2) ranked_.reserve(data.labels.values.size());
}

void Scorer::add(std::size_t row, std::span<double> scores, std::size_t predicted) {
  const double label = data_.labels.values[row];
  if (std::isnan(label)) return;
  ++metrics_.rows;
  const double weight = data_.weights.empty() ? 1 : data_.weights[row];
  weight_ += weight;
  if (!function_.has_classes()) return add_amount(number_of(data_.labels, label), weight, scores);
  const std::size_t truth = finder_.find(label);
  if (truth == names_.size()) {
    ++metrics_.unknown_labels;
    return;
  }
  if (names_[truth] == names_[predicted]) right_ += weight;
  if (names_.size() == 2)
    ranked_.push_back(
        {scores.size() == 1 ? scores[0] : scores[1] - scores[0], truth == 0 ? -weight : weight});
  const auto index = static_cast<double>(truth);
  loss_ += weight * function_.value_and_slopes(
                        function_.scores_each_class() ? index : (2 * index) - 1, scores);
}

void Scorer::add_amount(double label, double weight, std::span<double> scores) {
  const double error = (function_.has_log_link() ? std::exp(scores[0]) : scores[0]) - label;
  squares_ += weight * (error * error);
  if (is_outside(function_.label_range(), label)) {
    ++metrics_.unknown_labels;
  } else {
    loss_ += weight * function_.value_and_slopes(label, scores);
  }
}

// The chance that a row of the second class scores above one of the first. A tie counts half.
std::optional<double> Scorer::area_under_curve() {
  std::ranges::sort(ranked_, {}, &Ranked::score);
  double area = 0;
  double negatives = 0;
  double positives = 0;
  for (auto row = ranked_.begin(); row != ranked_.end();) {
    const double below = negatives;
    double tied = 0;
    for (const double score = row->score; row != ranked_.end() && row->score == score; ++row)
      (row->weight < 0 ? negatives : tied) += std::abs(row->weight);
    area += tied * (below + negatives) / 2;
    positives += tied;
  }
  return negatives > 0 && positives > 0 ? std::optional(area / negatives / positives)
                                        : std::nullopt;
}

Metrics Scorer::metrics() {
  Metrics metrics = metrics_;
  if (weight_ == 0) return metrics;
  if (function_.has_classes()) metrics.accuracy = right_ / weight_;
  if (!function_.has_classes()) metrics.rmse = std::sqrt(squares_ / weight_);
  if (metrics.unknown_labels > 0) return metrics;
  if (function_.gives_probabilities) metrics.log_loss = loss_ / weight_;
  if (function_.has_log_link()) metrics.deviance = 2 * loss_ / weight_;
  metrics.auc = area_under_curve();
  return metrics;
}

std::string Metrics::text() const {
  std::string line;
  for (const auto& [name, value] :
       {std::pair("accuracy", accuracy), std::pair("log loss", log_loss), std::pair("AUC", auc),
        std::pair("mean deviance", deviance), std::pair("RMSE", rmse)}) {
    if (value) line += fmt::format("{}{} {:.6g}", line.empty() ? "" : ", ", name, *value);
  }
  return line.empty() ? "no row has any weight" : line;
}

}  // namespace firstk
