#pragma once

#include <memory>
#include <string>

#include "bench/lab/results.h"
#include "firstk/custom_model.h"
#include "firstk/options.h"
#include "firstk/train_options.h"
#include "lib/io/labelled_data.h"
#include "master/jobs/matmul/factor.h"
#include "master/schemes/scheme.h"
#include "master/session.h"

namespace firstk::lab {

/// A job that is run again and again, under one scheme after another.
class Workload {
 public:
  struct Facts {
    Purpose purpose = Purpose::matmul;
    std::string description;
    /// The useful work of a round.
    double round_flops = 0;
    /// Of one plain copy of the data on the workers.
    double bytes = 0;
    /// The objective to which fits are timed.
    std::optional<double> target;
    /// The learning rates to choose from, and the best of them for exact gradients.
    std::vector<double> learning_rates;
    std::optional<double> exact_learning_rate;
    /// What `firstk train` needs to take the same steps, beside a case's own flags.
    std::string solver_flags;
    /// Those that simulated workers need.
    std::vector<CustomModel> models;
    /// What a round of such a model really takes on one core.
    Seconds real_seconds = 0;
  };

  virtual ~Workload() = default;

  [[nodiscard]] virtual Facts facts() const = 0;
  /// Throws InputError for an option that none of these schemes takes.
  virtual void check_options(std::span<const Scheme* const> swept) const = 0;
  /// Fills in what follows from the options. Throws InputError where the case cannot run.
  virtual void complete(Case& point, const Settings& settings) const = 0;
  /// Returns the figures that only it knows, and leaves the session's report of the job in
  /// `report`.
  virtual Run run(Session& session, const Case& point, Report& report) const = 0;
};

/// Throws InputError.
const Scheme& scheme_of(const Case& point, Purpose purpose);

/// Distributes A, and multiplies it by the same B in each round. Of the options, `split`,
/// `reencode` and `reencode_auto` go to the schemes that take them. Throws InputError.
std::unique_ptr<Workload> product_workload(Factor a, const Factor& b, DistributeOptions options,
                                           std::size_t rounds);

/// A fit of exactly `options.steps` steps. Options that only some schemes take go to those. By
/// default, the target is the objective that exact gradients stay below after a third of the steps.
/// Throws InputError.
std::unique_ptr<Workload> training_workload(LabelledData data, TrainOptions options,
                                            std::optional<double> target);

/// The same for the model in a Python file, on at most so many workers.
std::unique_ptr<Workload> training_workload(LabelledData data, TrainOptions options,
                                            std::optional<double> target, const std::string& model,
                                            std::size_t workers);

/// Runs the workload on a new session whose workers have all joined. A job that cannot be done or
/// cannot finish gives a run with a failure. The activity needs a session that traces.
Run measure(const Workload& workload, Session& session, const Case& point);

}  // namespace firstk::lab
