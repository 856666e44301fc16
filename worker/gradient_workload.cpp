#include <optional>
#include <unordered_map>

#include "codes/tree_sum.h"
#include "lib/base/fail.h"
#include "lib/model/gradient_sum.h"
#include "lib/model/loss.h"
#include "lib/wire/wire_error.h"
#include "worker/pipeline.h"
#include "worker/workload.h"

namespace firstk {
namespace {

std::shared_ptr<const RowFunction> function_named(const std::string& name, const Toolkit& toolkit) {
  if (const std::optional<Loss> loss = built_in_loss(name)) return linear_function(*loss);
  if (!toolkit.models.contains(name)) {
    fail<RunError>(
        "its program has no model '{}'; give that to run_worker, in a program that is the "
        "cluster's worker_command",
        name);
  }
  return toolkit.models.at(name);
}

/// Each unit gives the combination of its chunks' gradients.
class GradientWorkload : public Workload {
 public:
  GradientWorkload(const GradientTask& task, Block parameters, const Toolkit& toolkit)
      : task_(task),
        parameters_(std::move(parameters)),
        function_(function_named(task.model, toolkit)),
        threads_(toolkit.threads) {
    const double fraction = task.batch.fraction;
    const bool is_batch =
        fraction > 0 && fraction <= 1 && task.batch.step < std::uint64_t{1} << 53U;
    if (parameters_.sparse || parameters_.element != Element::float64 || parameters_.rows == 0 ||
        !is_batch) {
      throw WireError("the master asked for a gradient that makes no sense");
    }
  }

  Work begin(const std::shared_ptr<ShareStore::Held>& held) override {
    if (task_.form != GradientTask::Form::pipelined) return sum(*held, std::nullopt);
    const Refresh refresh = next_refresh(*held, task_.batch.step);
    Work work = sum(*held, refresh.slot);
    work.computation =
        refreshing(std::move(work.computation), held, refresh.slot, task_.batch.step);
    work.answers = refresh.is_last;
    work.lasting = true;
    return work;
  }

 private:
  [[nodiscard]] Work sum(const ShareStore::Held& held, std::optional<std::size_t> slot) const {
    std::vector<GradientTerm> terms;
    double entries = 0;
    for (const Panel& piece : held.pieces) {
      const Examples examples = examples_of(piece);
      if (slot && piece.chunk->slot != slot) continue;
      for (const RowRange rows : task_.batch.rows_of(piece.chunk->number, examples.rows())) {
        terms.push_back({examples.slice(rows), piece.chunk->coefficient});
        entries += static_cast<double>(terms.back().examples.features.entries());
      }
    }
    return {start_gradient_sum(function_, terms, parameters_, threads_),
            gradient_flops(entries, parameters_.rows)};
  }

  [[nodiscard]] Examples examples_of(const Panel& piece) const {
    const Block& features = piece.block;
    const bool suits = built_in_loss(task_.model) ? parameters_.cols == features.cols + 1
                                                  : features.element == Element::float64;
    if (suits && piece.chunk) {
      Examples examples{features, piece.chunk->labels, piece.chunk->weights};
      if (examples.well_formed()) return examples;
    }
    throw WireError("the master sent data that does not suit the model");
  }

  GradientTask task_;
  Block parameters_;
  std::shared_ptr<const RowFunction> function_;
  std::size_t threads_;
};

/// Each unit is one chunk, and a result sums as many as form a subtree.
class FoldedWorkload final : public GradientWorkload {
 public:
  using GradientWorkload::GradientWorkload;

  void keep(const ShareStore::Held& held, Block result) override {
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

std::unique_ptr<Workload> gradient_workload(const GradientTask& task, Block parameters,
                                            const Toolkit& toolkit) {
  if (task.form == GradientTask::Form::folded) {
    return std::make_unique<FoldedWorkload>(task, std::move(parameters), toolkit);
  }
  return std::make_unique<GradientWorkload>(task, std::move(parameters), toolkit);
}

}  // namespace firstk
