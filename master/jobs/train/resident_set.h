#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "master/data/resident_data.h"
#include "master/jobs/train/training_set.h"
#include "master/schemes/scheme.h"

namespace firstk {

/// Training data, cut into chunks. From `place` on, it lives on a session's workers for as long as
/// the object does.
class ResidentSet {
 public:
  struct Plan {
    const Scheme& scheme;
    /// Needs only the options; the rest is filled in.
    GradientRequest request;
    /// The name that the workers know the model by.
    std::string model;
    /// Its partitions and its seed are filled in.
    Chunks::Request chunks;
    /// See DataRequest.
    std::optional<DataId> key;
  };

  /// Makes a round an exact pass over all rows, whatever the scheme, and no step of the fit.
  struct Check {
    /// Workers whose results cannot be trusted.
    std::set<WorkerId> excluded;
  };

  /// Throws InputError.
  ResidentSet(Session& session, const TrainingSet& set, Plan plan);

  /// Returns once the chunks have arrived. The master then reads the input only to send it again.
  void place();

  /// One round. Returns the mean loss over the part of the step's batch that the scheme recovered,
  /// and writes its gradient.
  double mean_gradient(std::vector<double> parameters, std::uint64_t step, double batch_fraction,
                       std::span<double> gradient, const Check* check = nullptr);
  /// The same over all rows, for a model of only these features. The scheme must be exact.
  double narrowed_gradient(std::vector<std::uint64_t> features, std::vector<double> parameters,
                           std::span<double> gradient);
  /// One round. Returns what the request asks for, over the total weight. Unless it is a check, the
  /// scheme must be exact.
  std::vector<double> mean_curvature(const CurvatureRequest& request, const Block& operand,
                                     const Check* check = nullptr,
                                     std::vector<std::uint64_t> split = {});
  /// The same for the sums of several models: see split_sums.h.
  std::vector<double> mean_of_splits(std::vector<std::uint64_t> splits,
                                     std::vector<double> parameters, const Check* check);

  /// One round that has every row once, whatever the scheme. It fills in the spec's form, and keeps
  /// float32 only where no code could magnify its rounding errors.
  Block sum_of_function(FunctionSpec spec, const Block& arguments);

  [[nodiscard]] const Chunks& chunks() const { return *chunks_; }
  [[nodiscard]] const GradientPlan& plan() const { return plan_; }
  /// How many workers a check can do without, and still need no rows sent again.
  [[nodiscard]] std::size_t spare_copies() const;
  [[nodiscard]] DataId data() const { return data_->id(); }
  /// Whether any step has been a round, rather than the work of another driver.
  [[nodiscard]] bool has_run_steps() const { return rounds_ > 0; }
  /// The workers whose results the rounds and checks have taken.
  [[nodiscard]] const std::set<WorkerId>& contributors() const { return contributors_; }
  [[nodiscard]] bool has_summed_hessians() const { return has_summed_hessians_; }
  /// For a fit that starts again.
  void forget_rounds();
  /// The part of the rows that a round covered, on average.
  [[nodiscard]] double recovered_fraction() const;

 private:
  struct SumRequest {
    Packed workload;
    const Block& operand;
    std::uint64_t step = 0;
    std::size_t size = 0;
    double flops_per_entry = 0;
    const Check* check = nullptr;
    Element element = Element::float64;
  };

  /// The total, and how often it counts each partition.
  std::pair<Block, std::vector<double>> sum_round(const SumRequest& request);
  /// One round, in which each stored value costs `flops_per_entry`. Writes the sums but the last,
  /// over the weight of the rows that they cover, and returns the last likewise.
  double run_round(GradientSpec gradient, const Block& operand, double flops_per_entry,
                   std::span<double> means, const Check* check);
  [[nodiscard]] Panel piece_of(const Unit& unit, std::size_t index);
  [[nodiscard]] std::unique_ptr<Schedule> schedule(bool is_check) const;

  Session& session_;
  const TrainingSet& set_;
  const Scheme& scheme_;
  std::string model_;
  std::unique_ptr<Chunks> chunks_;
  GradientPlan plan_;
  DataRequest request_{Placement(0)};
  std::set<WorkerId> contributors_;
  bool has_summed_hessians_ = false;
  std::size_t rounds_ = 0;
  std::size_t rows_recovered_ = 0;
  std::optional<ResidentData> data_;
};

}  // namespace firstk
