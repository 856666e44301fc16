#pragma once

#include <string>
#include <vector>

#include "firstk/arrays.h"
#include "firstk/data_format.h"
#include "firstk/detail/export.h"
#include "firstk/loss.h"

namespace firstk {

/// A fitted model. It holds nothing about timing or hosts, so equal fits give equal files.
struct Model {
  Loss loss = Loss::squared;
  /// The name of a CustomModel.
  std::string name;
  /// Sorted by value, or text by bytes, and spelled as in the training data. Of two, the second is
  /// the positive one. Empty for the squared loss.
  std::vector<std::string> classes;
  /// A column for each feature. Softmax has a row for each class, and the other losses have one.
  /// A custom model's one row is its parameters.
  PlainMatrix weights;
  /// One for each row of weights.
  PlainVector intercept;
  double l2 = 0;
  double l1 = 0;
  DataLayout layout;

  // These throw InputError where the fields contradict each other, or a number is not finite.

  [[nodiscard]] FIRSTK_API std::string to_json() const;
  /// The file appears whole or not at all.
  FIRSTK_API void save(const std::string& path) const;

  // These read what this or any earlier release wrote, and throw InputError.

  FIRSTK_API static Model from_json(std::string_view text);
  FIRSTK_API static Model load(const std::string& path);
};

}  // namespace firstk
