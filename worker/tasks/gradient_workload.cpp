#include <algorithm>
#include <optional>

#include "lib/model/feature_subset.h"
#include "lib/wire/packing.h"
#include "worker/tasks/model_passes.h"
#include "worker/tasks/pipeline.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

struct NarrowedPieces {
  std::vector<std::uint64_t> features;
  std::vector<Panel> pieces;
};

/// Each unit gives the combination of its chunks' gradients.
class GradientWorkload final : public Workload {
 public:
  GradientWorkload(const GradientSpec& task, Block parameters, const ComputeContext& context)
      : task_(task),
        parameters_(std::move(parameters)),
        passes_(task, context, task.form != GradientSpec::Form::pipelined) {
    const std::vector<std::uint64_t>& features = task.features;
    if (features.empty()) return;
    if (std::ranges::adjacent_find(features, std::greater_equal()) != features.end() ||
        features.back() > max_dimension || task.form == GradientSpec::Form::pipelined)
      throw WireError("the master named features that make no sense");
    subset_.emplace(features);
  }

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override {
    if (subset_) return sum(narrowed(*held), std::nullopt);
    if (std::any_cast<NarrowedPieces>(&held->state) != nullptr) held->state.reset();
    if (task_.form != GradientSpec::Form::pipelined) return sum(held->pieces, std::nullopt);
    const Refresh refresh = next_refresh(*held, task_.batch.step);
    Work work = sum(held->pieces, refresh.slot);
    work.computation =
        refreshing(std::move(work.computation), held, refresh.slot, task_.batch.step);
    work.answers = refresh.is_last;
    work.lasting = true;
    return work;
  }

 private:
  [[nodiscard]] std::vector<Panel> narrowed(PanelStore::Held& held) const {
    auto& kept = held.kept<NarrowedPieces>();
    if (kept.features == task_.features) return kept.pieces;
    kept = {};
    std::vector<Panel> pieces = held.pieces;
    for (Panel& piece : pieces) {
      if (!piece.block.sparse || piece.block.element > Element::float32)
        throw WireError("the master named features of rows that cannot be narrowed");
      piece.block = subset_->narrow(piece.block);
    }
    if (task_.keeps_narrowed) kept = {task_.features, pieces};
    return pieces;
  }

  [[nodiscard]] Work sum(std::span<const Panel> pieces, std::optional<std::size_t> slot) const {
    std::vector<GradientTerm> terms;
    for (const Panel& piece : pieces) {
      if (slot && piece.chunk && piece.chunk->slot != slot) continue;
      passes_.add_batch(piece, task_.batch, parameters_, terms);
    }
    return passes_.sum(terms, parameters_);
  }

  GradientSpec task_;
  Block parameters_;
  ModelPasses passes_;
  std::optional<FeatureSubset> subset_;
};

}  // namespace

std::unique_ptr<Workload> gradient_workload(const Start& order, const ComputeContext& context) {
  const auto spec = unpack<GradientSpec>(order.work.workload);
  std::unique_ptr<Workload> each = std::make_unique<GradientWorkload>(spec, order.operand, context);
  if (spec.form == GradientSpec::Form::folded) return folding(std::move(each));
  return each;
}

}  // namespace firstk
