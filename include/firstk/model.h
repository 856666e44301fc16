#pragma once

#include <optional>
#include <string>
#include <vector>

#include "firstk/arrays.h"
#include "firstk/data_format.h"
#include "firstk/detail/export.h"
#include "firstk/loss.h"

namespace firstk {

/// One pair of penalties that a cross-validation tried.
struct PathPoint {
  double l2 = 0;
  double l1 = 0;
  /// The mean over the folds of the held-out rows' mean loss, and its standard error.
  double held_out_loss = 0;
  double error = 0;
};

/// A fitted model. It holds nothing about timing or hosts, so equal fits give equal files.
struct Model {
  Loss loss = Loss::squared;
  /// The name of a CustomModel.
  std::string name;
  /// Sorted by value, or text by bytes, and spelled as in the training data. Of two, the second is
  /// the positive one. Empty for a loss of amounts.
  std::vector<std::string> classes;
  /// A column for each feature. Softmax has a row for each class, and the other losses have one.
  /// A custom model's one row is its parameters.
  PlainMatrix weights;
  /// One for each row of weights.
  PlainVector intercept;
  double l2 = 0;
  double l1 = 0;
  DataLayout layout;

  /// Of the Tweedie loss.
  std::optional<double> tweedie_power;
  /// Of the training rows, and 0 where it is not known.
  double total_weight = 0;
  /// Whether the classes were strings in Python, although they may spell numbers.
  bool has_string_classes = false;
  /// Empty, or shaped as the weights and the intercept. Each is NaN where the data does not decide
  /// that number, and for a level that was dropped.
  PlainMatrix standard_errors;
  PlainVector intercept_standard_errors;
  /// Pearson's estimate, where the standard errors have needed one.
  std::optional<double> dispersion;
  /// Where the penalties were chosen by cross-validation.
  std::vector<PathPoint> path;

  // These throw InputError where the fields contradict each other, or a number is not finite.

  [[nodiscard]] FIRSTK_API std::string to_json() const;
  /// The coefficients by name, as `firstk show` prints them.
  [[nodiscard]] FIRSTK_API std::string summary() const;
  /// The file appears whole or not at all.
  FIRSTK_API void save(const std::string& file_name) const;

  // These read what this or any earlier release wrote, and throw InputError.

  FIRSTK_API static Model from_json(std::string_view text);
  FIRSTK_API static Model load(const std::string& file_name);
};

}  // namespace firstk
