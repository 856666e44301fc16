#pragma once

#include <cstddef>

#include "firstk/data_format.h"

namespace firstk {

/// What the reader of one format is asked for.
struct ReadRequest {
  ReadOptions options;
  /// Of the model that the data is for. Null for training data.
  const DataLayout* layout = nullptr;
  /// Of that model.
  std::size_t features = 0;
  /// For a factor of a product, which is read as training data is, but has no labels.
  bool unlabelled = false;

  [[nodiscard]] bool training() const { return layout == nullptr; }
};

}  // namespace firstk
