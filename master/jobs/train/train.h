#pragma once

#include "firstk/custom_model.h"
#include "firstk/fit.h"
#include "firstk/train_options.h"
#include "lib/io/labelled_data.h"
#include "master/jobs/train/cross_validation.h"
#include "master/jobs/train/learning_curve.h"
#include "master/session.h"

namespace firstk {

class SpreadInput;

struct Trained {
  Model model;
  std::size_t steps = 0;
  double objective = 0;
  bool converged = false;
  /// Why it has not converged, with the remedy.
  std::string shortfall;
  /// Under the schemes that are not exact.
  std::optional<double> recovered_fraction;
  std::optional<Metrics> validation;
  /// Where it was asked for.
  std::vector<LearningCurve::Point> curve;
  /// With a curve: the session's report, from before the passes that measured the curve.
  std::optional<Report> report_before_curve;
  /// Of a cross-validation.
  Path path;

  void add_to(Report& report) const {
    report.objective = objective;
    report.converged = converged;
    report.recovered_fraction = recovered_fraction;
  }
};

/// What the library's own callers may ask of a fit, beyond its options.
struct FitExtras {
  /// Null fits a linear model.
  const CustomModel* custom = nullptr;
  bool with_curve = false;
  /// In place of the solver's own limit. Unlike under TrainOptions::steps, a fit may end sooner.
  std::optional<int> most_steps;
  /// Whether a shortfall is logged as a warning.
  bool warns = true;
  /// Whether the end of an sgd or admm fit is searched for a gap. If not, `converged` says nothing.
  bool seeks_gap = true;
  /// A model to start from, unless it has another shape or suits the data worse than none.
  const Model* start = nullptr;
  /// In place of TrainOptions::cv.
  const PathRequest* path = nullptr;
  /// Adds standard errors to a model that can have them, and has at most so many parameters.
  std::size_t errors_up_to = 0;
};

/// A fit that stops short says so in its result; one that diverges throws RunError.
Trained train(Session& session, const LabelledData& data, const TrainOptions& options,
              const FitExtras& extras = {});
Trained train(Session& session, SpreadInput& input, const TrainOptions& options,
              const FitExtras& extras = {});

}  // namespace firstk
