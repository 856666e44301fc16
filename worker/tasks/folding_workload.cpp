#include <unordered_map>

#include "codes/gradient/tree_sum.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

class FoldingWorkload final : public Workload {
 public:
  explicit FoldingWorkload(std::unique_ptr<Workload> inner) : inner_(std::move(inner)) {}

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override { return inner_->begin(held); }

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

  std::optional<Message> take_note() override { return inner_->take_note(); }
  [[nodiscard]] bool gathers() const override { return true; }

 private:
  std::unique_ptr<Workload> inner_;
  TreeSum tree_;
  std::unordered_map<std::size_t, UnitId> unit_of_chunk_;
};

}  // namespace

std::unique_ptr<Workload> folding(std::unique_ptr<Workload> workload) {
  return std::make_unique<FoldingWorkload>(std::move(workload));
}

}  // namespace firstk
