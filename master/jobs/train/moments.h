#pragma once

#include <vector>

#include "master/jobs/train/training_set.h"

namespace firstk {

/// Weighted, over all rows.
struct Moments {
  std::vector<double> mean;
  /// Exactly 0 for a constant feature.
  std::vector<double> variance;
  double mean_label = 0;
};

/// One pass over the data. Throws InputError for a value that is not finite, or too large.
Moments moments_of(const TrainingSet& set);

}  // namespace firstk
