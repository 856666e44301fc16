#pragma once

#include <functional>
#include <optional>
#include <string>

#include "firstk/checkpoint_options.h"
#include "firstk/code_matrix.h"
#include "firstk/loss.h"
#include "firstk/metrics.h"

namespace firstk {

class Dataset;

struct TrainProgress {
  /// Steps done so far.
  int step = 0;
  /// Under `sgd`, a running estimate from the mini-batches.
  double objective = 0;
  /// Set at those steps at which it was measured.
  std::optional<Metrics> validation;
};

/// Each field has the meaning of the command-line option of the same name. One that is set, and
/// that the scheme or solver would ignore, is an error.
struct TrainOptions {
  /// By default logistic for two labels, softmax for text, and squared for fractions.
  std::optional<Loss> loss;
  /// By default 1 / rows, and 0 for a custom model.
  std::optional<double> l2;
  double l1 = 0;
  bool intercept = true;

  /// "auto", "sgd" or "admm". Empty is auto, or sgd where the scheme needs it.
  std::string solver;
  /// One of steered, bsp, gc, is-sgd, is-gc, pgc, ssp, flexrr and elastic-bsp. Empty is steered, or
  /// bsp under admm.
  std::string scheme;
  /// "fractional", "cyclic", or such as "hybrid:c1=1,groups=4".
  std::string placement;
  std::optional<int> wait_for;
  std::optional<double> deadline;
  std::optional<int> slack;
  std::optional<int> lookahead;
  /// "ring", "2d-hra" or "2d-tha".
  std::string allreduce;
  std::optional<int> group_size;

  std::optional<int> epochs;
  /// Runs exactly this many.
  std::optional<int> steps;
  /// Rows in each step, on average. `all_rows` is the full batch.
  std::optional<int> batch;
  std::optional<double> learning_rate;
  std::optional<double> momentum;
  /// "cosine" or "constant". Empty is cosine.
  std::string schedule;
  std::optional<double> tol;

  /// Held-out data, which must outlive the call.
  const Dataset* validate = nullptr;
  /// Called on the calling thread after each step. An exception from it ends the fit and leaves
  /// the cluster usable. It must not use the cluster.
  std::function<void(const TrainProgress&)> on_step;

  CheckpointOptions checkpoint;
  /// Checks the workers' data and arithmetic at the end. If one was wrong, the fit starts again
  /// without it, and `on_step` counts from 1 again.
  bool verify = true;

  /// For gc: worker i sends the sum over j of code[i][j] times the gradient of partition j.
  CodeMatrix code;

  /// By default 1.5.
  std::optional<double> tweedie_power;
  /// Chooses the penalty's strength by so many folds. Of `l1` and `l2`, only the ratio then counts.
  std::optional<int> cv;
  /// Adds them to the model. It needs a fit without a penalty, so `l2` is then 0 by default.
  bool standard_errors = false;

  static constexpr int all_rows = 2'147'483'647;
};

}  // namespace firstk
