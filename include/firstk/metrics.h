#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "firstk/detail/export.h"

namespace firstk {

/// How well a model predicts some labels. The means are weighted where the rows are.
struct Metrics {
  /// Those that have a label.
  std::size_t rows = 0;
  /// Of a classifier.
  std::optional<double> accuracy;
  /// Of a logistic or softmax model, unless there are unknown labels.
  std::optional<double> log_loss;
  /// Of the squared loss.
  std::optional<double> rmse;
  /// Rows whose label is none of the model's classes. They count as wrong.
  std::size_t unknown_labels = 0;

  /// Such as "accuracy 0.8481, log loss 0.3335".
  [[nodiscard]] FIRSTK_API std::string text() const;
};

}  // namespace firstk
