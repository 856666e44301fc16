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

  /// Throws WireError where the chunk, the parameters and the model do not suit each other.
  [[nodiscard]] Examples examples_of(const Panel& piece, const Block& parameters) const;

  /// Adds the chunk's rows of the batch to `terms`.
  void add_batch(const Panel& piece, const MiniBatch& batch, const Block& parameters,
                 std::vector<GradientTerm>& terms) const;

  /// See start_gradient_sum, or CurvatureRequest where the task has one.
  [[nodiscard]] Work sum(const std::vector<GradientTerm>& terms, const Block& parameters,
                         std::vector<double> direction = {}) const;

 private:
  [[nodiscard]] Work sum_curvature(const std::vector<GradientTerm>& terms, const Block& operand,
                                   std::size_t entries) const;

  /// Empty for a model of the user's own.
  std::optional<Loss> loss_;
  std::optional<CurvatureRequest> curvature_;
  std::shared_ptr<const RowFunction> function_;
  std::size_t threads_;
};

/// The chunk of each unit. Throws WireError where the worker lacks one.
std::vector<Panel> chunks_of(const PanelStore& store, DataId data, std::span<const UnitId> units);

}  // namespace firstk
