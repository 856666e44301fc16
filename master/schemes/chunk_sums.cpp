#include "master/schemes/chunk_sums.h"

#include "codes/gradient/tree_sum.h"
#include "codes/rows/layouts.h"

namespace firstk {
namespace {

class TreeDecoder final : public GradientDecoder {
 public:
  TreeDecoder(std::size_t partitions, std::size_t size) : partitions_(partitions), size_(size) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return is_gradient(result.block, size_) &&
           TreeSum::is_subtree(unit.stripe, 1 + result.folded.size());
  }

  void accept(const Unit& unit, Result result) override {
    tree_.add(unit.stripe, {1 + result.folded.size(), std::move(result.block)});
  }

  bool decode(std::size_t /*stripe*/) override { return true; }

  [[nodiscard]] PartitionSum result() const override {
    return {tree_.total(), std::vector(partitions_, 1.0)};
  }

 private:
  std::size_t partitions_;
  std::size_t size_;
  TreeSum tree_;
};

GradientPlan plan_chunks(const GradientRequest& request, std::size_t spare_copies) {
  const std::size_t chunks = request.workers * request.chunks_per_partition;
  GradientPlan plan;
  plan.placement = scattered_copies({.workers = request.workers,
                                     .tolerate = spare_copies,
                                     .seed = request.seed,
                                     .rows = chunks,
                                     .entries_before = request.entries_before,
                                     .best_panels = chunks});
  plan.terms = [](const Unit& unit) { return std::vector{ChunkTerm{unit.stripe}}; };
  plan.decoder = [partitions = request.workers](std::uint64_t /*step*/, std::size_t size) {
    return std::make_unique<TreeDecoder>(partitions, size);
  };
  plan.form = GradientSpec::Form::folded;
  return plan;
}

}  // namespace

GradientPlan plan_steered(const GradientRequest& request) {
  return plan_chunks(request, request.tolerate);
}

GradientPlan plan_bsp(const GradientRequest& request) { return plan_chunks(request, 0); }

}  // namespace firstk
