#include "worker/model_passes.h"

#include "lib/base/fail.h"
#include "lib/model/loss.h"
#include "lib/wire/wire_error.h"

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

}  // namespace

ModelPasses::ModelPasses(const GradientTask& task, const Toolkit& toolkit)
    : linear_(built_in_loss(task.model).has_value()),
      function_(function_named(task.model, toolkit)),
      threads_(toolkit.threads) {
  const double fraction = task.batch.fraction;
  const bool is_batch = fraction > 0 && fraction <= 1 && task.batch.step < std::uint64_t{1} << 53U;
  if (!is_batch) throw WireError("the master asked for a gradient that makes no sense");
}

Examples ModelPasses::examples_of(const Panel& piece, const Block& parameters) const {
  const Block& features = piece.block;
  const bool are_numbers =
      !parameters.sparse && parameters.element == Element::float64 && parameters.rows > 0;
  const bool suits =
      linear_ ? parameters.cols == features.cols + 1 : features.element == Element::float64;
  if (are_numbers && suits && piece.chunk) {
    Examples examples{features, piece.chunk->labels, piece.chunk->weights};
    if (examples.well_formed()) return examples;
  }
  throw WireError("the master sent data that does not suit the model");
}

void ModelPasses::add_batch(const Panel& piece, const MiniBatch& batch, const Block& parameters,
                            std::vector<GradientTerm>& terms) const {
  const Examples examples = examples_of(piece, parameters);
  for (const RowRange rows : batch.rows_of(piece.chunk->number, examples.rows())) {
    terms.push_back({examples.slice(rows), piece.chunk->coefficient});
  }
}

Work ModelPasses::sum(const std::vector<GradientTerm>& terms, const Block& parameters,
                      std::vector<double> direction) const {
  // A Hessian product multiplies each row by one more vector.
  const double passes = direction.empty() ? 1 : 1.5;
  double entries = 0;
  for (const GradientTerm& term : terms) {
    entries += static_cast<double>(term.examples.features.entries());
  }
  return {start_gradient_sum(function_, terms, parameters, threads_, std::move(direction)),
          passes * gradient_flops(entries, parameters.rows)};
}

std::vector<Panel> chunks_of(const ShareStore& store, DataId data, std::span<const UnitId> units) {
  std::vector<Panel> chunks;
  for (const UnitId unit : units) {
    const std::shared_ptr<ShareStore::Held> held = store.find(data, unit);
    if (!held || !held->pieces[0].chunk)
      throw WireError("the master named rows that it never sent");
    chunks.push_back(held->pieces[0]);
  }
  return chunks;
}

}  // namespace firstk
