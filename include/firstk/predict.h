#pragma once

#include <optional>
#include <vector>

#include "firstk/dataset.h"
#include "firstk/detail/export.h"
#include "firstk/metrics.h"
#include "firstk/model.h"

namespace firstk {

struct Prediction {
  /// z = x·w + b + offset: a row for each row of data, and a column for each row of the model's
  /// weights.
  PlainMatrix scores;
  /// Of a classifier: each row's class, as an index into Model::classes.
  std::vector<std::size_t> classes;
  /// Of a logistic or softmax model: a column for each class.
  PlainMatrix probabilities;
  /// Where the data has labels.
  std::optional<Metrics> metrics;
  /// Of a model of amounts: each row's predicted value. Under a log link, that is exp(z).
  PlainVector means;
};

/// Needs no workers. Throws InputError where the data does not suit the model.
FIRSTK_API Prediction predict(const Model& model, const Dataset& data);

}  // namespace firstk
