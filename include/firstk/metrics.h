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
  /// Of a model of amounts.
  std::optional<double> rmse;
  /// Rows whose label is none of the model's classes, which count as wrong, or is outside the range
  /// of its loss.
  std::size_t unknown_labels = 0;
  /// The mean deviance of a Poisson, Gamma or Tweedie model, unless there are unknown labels.
  std::optional<double> deviance;
  /// The area under the ROC curve, of a model with two classes that both occur.
  std::optional<double> auc;

  /// Such as "accuracy 0.8481, log loss 0.3335".
  [[nodiscard]] FIRSTK_API std::string text() const;
};

}  // namespace firstk
