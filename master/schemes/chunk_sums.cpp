#include "master/schemes/chunk_sums.h"

#include "codes/gradient/tree_sum.h"
#include "codes/rows/layouts.h"

namespace firstk {
namespace {

class TreeDecoder final : public GradientDecoder {
 public:
  TreeDecoder(std::size_t partitions, std::size_t size)
      : GradientDecoder(size), partitions_(partitions) {}

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override {
    return is_addend(result) && TreeSum::is_subtree(unit.stripe, 1 + result.folded.size());
  }

  void accept(const Unit& unit, Result result) override {
    const std::size_t span = 1 + result.folded.size();
    // A result is accepted only if it has a new chunk, so it replaces those that it overlaps.
    kept_.erase(kept_.lower_bound(unit.stripe), kept_.lower_bound(unit.stripe + span));
    if (result.is_kept) {
      kept_[unit.stripe] = {unit.worker, {result.unit, unit.stripe, span}};
    } else {
      tree_.add(unit.stripe, {span, std::move(result.block)});
    }
  }

  bool decode(std::size_t /*stripe*/) override { return true; }

  [[nodiscard]] bool has_fixed_leaves() const override { return true; }

  [[nodiscard]] std::vector<Addend> kept_by(WorkerId worker) const override {
    std::vector<Addend> addends;
    for (const auto& [first, kept] : kept_) {
      if (kept.first == worker) addends.push_back(kept.second);
    }
    return addends;
  }

  [[nodiscard]] Parts parts() const override {
    Parts parts{{}, tree_};
    for (const auto& [first, kept] : kept_) parts.kept[kept.first].push_back(kept.second);
    return parts;
  }

  [[nodiscard]] std::vector<double> counts() const override {
    return std::vector(partitions_, 1.0);
  }

 private:
  std::size_t partitions_;
  /// By their first chunk.
  std::map<std::size_t, std::pair<WorkerId, Addend>> kept_;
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
    return tree_decoder(partitions, size);
  };
  plan.form = GradientSpec::Form::folded;
  return plan;
}

}  // namespace

std::unique_ptr<GradientDecoder> tree_decoder(std::size_t partitions, std::size_t size) {
  return std::make_unique<TreeDecoder>(partitions, size);
}

GradientPlan plan_steered(const GradientRequest& request) {
  return plan_chunks(request, request.tolerate);
}

GradientPlan plan_bsp(const GradientRequest& request) { return plan_chunks(request, 0); }

}  // namespace firstk
