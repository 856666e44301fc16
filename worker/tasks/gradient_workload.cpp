#include <optional>
#include <unordered_map>

#include "codes/gradient/tree_sum.h"
#include "lib/wire/packing.h"
#include "worker/tasks/model_passes.h"
#include "worker/tasks/pipeline.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

/// Each unit gives the combination of its chunks' gradients.
class GradientWorkload : public Workload {
 public:
  GradientWorkload(const GradientSpec& task, Block parameters, const ComputeContext& context)
      : task_(task),
        parameters_(std::move(parameters)),
        passes_(task, context, task.form != GradientSpec::Form::pipelined) {}

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override {
    if (task_.form != GradientSpec::Form::pipelined) return sum(*held, std::nullopt);
    const Refresh refresh = next_refresh(*held, task_.batch.step);
    Work work = sum(*held, refresh.slot);
    work.computation =
        refreshing(std::move(work.computation), held, refresh.slot, task_.batch.step);
    work.answers = refresh.is_last;
    work.lasting = true;
    return work;
  }

 private:
  [[nodiscard]] Work sum(const PanelStore::Held& held, std::optional<std::size_t> slot) const {
    std::vector<GradientTerm> terms;
    for (const Panel& piece : held.pieces) {
      if (slot && piece.chunk && piece.chunk->slot != slot) continue;
      passes_.add_batch(piece, task_.batch, parameters_, terms);
    }
    return passes_.sum(terms, parameters_);
  }

  GradientSpec task_;
  Block parameters_;
  ModelPasses passes_;
};

/// Each unit is one chunk, and a result sums as many as form a subtree.
class FoldedWorkload final : public GradientWorkload {
 public:
  using GradientWorkload::GradientWorkload;

  void keep(const PanelStore::Held& held, Block result) override {
    const Panel& panel = held.pieces[0];
    unit_of_chunk_[panel.chunk->number] = panel.unit;
    tree_.add(panel.chunk->number, {1, std::move(result)});
  }

  std::vector<Result> take_results() override {
    std::vector<Result> results;
    for (auto& [first, node] : tree_.take()) {
      Result& result = results.emplace_back(unit_of_chunk_.at(first), std::move(node.sum));
      for (std::size_t next = 1; next < node.span; ++next) {
        result.folded.push_back(unit_of_chunk_.at(first + next));
      }
    }
    return results;
  }

  [[nodiscard]] bool gathers() const override { return true; }

 private:
  TreeSum tree_;
  std::unordered_map<std::size_t, UnitId> unit_of_chunk_;
};

}  // namespace

std::unique_ptr<Workload> gradient_workload(const Start& order, const ComputeContext& context) {
  const auto spec = unpack<GradientSpec>(order.work.workload);
  if (spec.form == GradientSpec::Form::folded)
    return std::make_unique<FoldedWorkload>(spec, order.operand, context);
  return std::make_unique<GradientWorkload>(spec, order.operand, context);
}

}  // namespace firstk
