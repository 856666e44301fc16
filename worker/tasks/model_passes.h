#pragma once

#include "lib/model/gradient_spec.h"
#include "lib/model/gradient_sum.h"
#include "worker/tasks/workload.h"

namespace firstk {

/// Passes of one model over rows that the worker holds.
class ModelPasses {
 public:
  /// Throws RunError where the model is unknown, and WireError where the batch makes no sense.
  ModelPasses(const GradientSpec& task, const ComputeContext& context,
              bool takes_curvature = false);

  /// These throw WireError where the rows, the parameters and the model do not suit each other.
  void require_fit(const Examples& examples, const Block& parameters) const;
  [[nodiscard]] Examples examples_of(const Panel& piece, const Block& parameters) const;

  /// Adds the chunk's rows of the batch to `terms`.
  void add_batch(const Panel& piece, const MiniBatch& batch, const Block& parameters,
                 std::vector<GradientTerm>& terms) const;

  /// See start_gradient_sum, or the CurvatureRequest or the splits where the task has those.
  [[nodiscard]] Work sum(const std::vector<GradientTerm>& terms, const Block& parameters,
                         std::vector<double> direction = {}) const;

 private:
  [[nodiscard]] Work sum_curvature(const std::vector<GradientTerm>& terms, const Block& operand,
                                   std::size_t entries) const;

  [[nodiscard]] Work sum_splits(const std::vector<GradientTerm>& terms, const Block& parameters,
                                std::size_t entries) const;

  /// Empty for a model of the user's own.
  std::optional<LossFunction> loss_;
  std::optional<CurvatureRequest> curvature_;
  std::vector<std::uint64_t> splits_;
  std::shared_ptr<const RowFunction> function_;
  std::size_t threads_;
};

/// The chunk of each unit. Throws WireError where the worker lacks one.
std::vector<Panel> chunks_of(const PanelStore& store, DataId data, std::span<const UnitId> units);

}  // namespace firstk
