#pragma once

#include <vector>

#include "master/jobs/train/training_set.h"

namespace firstk {

/// Weighted, over all rows.
struct Moments {
  std::vector<double> mean;
  /// Exactly 0 for a constant feature.
  std::vector<double> variance;
  /// The score that suits the labels best where all weights are 0, or roughly so.
  double intercept = 0;
  /// The loss's largest second derivative at that score.
  double curvature = 0;
  /// Under a log link, the largest label over the mean one, and else 1.
  double label_peak = 1;
  double mean_label = 0;
  std::size_t rows_with_weight = 0;
};

/// One pass over the data. Throws InputError for a value that is not finite or too large, and for
/// labels that do not suit the loss.
Moments moments_of(const TrainingSet& set);

}  // namespace firstk
