#pragma once

#include "firstk/custom_model.h"
#include "firstk/fit.h"
#include "firstk/train_options.h"
#include "lib/io/labelled_data.h"
#include "master/session.h"
#include "master/train/learning_curve.h"

namespace firstk {

struct Trained {
  Model model;
  std::size_t steps = 0;
  double objective = 0;
  bool converged = false;
  /// Under the schemes that are not exact.
  std::optional<double> recovered_fraction;
  std::optional<Metrics> validation;
  /// Where it was asked for.
  std::vector<LearningCurve::Point> curve;

  void add_to(Report& report) const {
    report.objective = objective;
    report.converged = converged;
    report.recovered_fraction = recovered_fraction;
  }
};

/// Fits `custom`, or else a linear model. A fit that stops short gives a warning; one that
/// diverges throws RunError.
Trained train(Session& session, const LabelledData& data, const TrainOptions& options,
              const CustomModel* custom = nullptr, bool with_curve = false);

}  // namespace firstk
