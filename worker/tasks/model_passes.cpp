#include "worker/tasks/model_passes.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/matrix/blas_product.h"
#include "lib/model/curvature_sums.h"
#include "lib/model/loss.h"
#include "lib/model/split_sums.h"
#include "lib/wire/wire_error.h"
#include "worker/python/python_model.h"

namespace firstk {
namespace {

std::shared_ptr<const RowFunction> function_named(std::string name, const ComputeContext& context) {
  if (const std::optional<LossFunction> loss = built_in_loss(name)) return linear_function(*loss);
  name.erase(0, GradientSpec::custom_prefix.size());
  if (!context.models.contains(name)) {
    if (name == python_model_name && context.runner)
      return custom_function(python_model(context.runner));
    fail<RunError>(
        "its program has no model '{}'; give that to run_worker, in a program that is the "
        "cluster's worker_command",
        name);
  }
  return context.models.at(name);
}

}  // namespace

ModelPasses::ModelPasses(const GradientSpec& task, const ComputeContext& context,
                         bool takes_curvature)
    : loss_(built_in_loss(task.model)),
      curvature_(task.curvature),
      splits_(task.splits),
      function_(function_named(task.model, context)),
      threads_(context.threads) {
  const double fraction = task.batch.fraction;
  const bool is_batch = fraction > 0 && fraction <= 1 && task.batch.step < std::uint64_t{1} << 53U;
  if (!is_batch || ((curvature_ || !splits_.empty()) && !takes_curvature))
    throw WireError("the master asked for a gradient that makes no sense");
}

void ModelPasses::require_fit(const Examples& examples, const Block& parameters) const {
  const Block& features = examples.features;
  const bool are_numbers =
      !parameters.sparse && parameters.element == Element::float64 && parameters.rows > 0;
  const bool suits =
      loss_ ? parameters.cols == features.cols + 1 : features.element == Element::float64;
  if (!are_numbers || !suits || !examples.well_formed())
    throw WireError("the master sent data that does not suit the model");
}

Examples ModelPasses::examples_of(const Panel& piece, const Block& parameters) const {
  if (!piece.chunk) throw WireError("the master sent rows without labels");
  Examples examples = piece.chunk->examples_with(piece.block);
  require_fit(examples, parameters);
  return examples;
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
  std::size_t entries = 0;
  for (const GradientTerm& term : terms) entries += term.examples.features.entries();
  if (curvature_) return sum_curvature(terms, parameters, entries);
  if (!splits_.empty()) return sum_splits(terms, parameters, entries);
  // A Hessian product multiplies each row by one more vector.
  const double passes = direction.empty() ? 1 : 1.5;
  return {start_gradient_sum(function_, terms, parameters, threads_, std::move(direction)),
          passes * gradient_flops(static_cast<double>(entries), parameters.rows)};
}

Work ModelPasses::sum_curvature(const std::vector<GradientTerm>& terms, const Block& operand,
                                std::size_t entries) const {
  const std::size_t outputs = curvature_->outputs_in(operand);
  if (!loss_ || !curvature_->suits(operand) || (outputs > 1) != loss_->scores_each_class()) {
    throw WireError("the master asked for second derivatives that make no sense");
  }
  Shape data;
  for (const GradientTerm& term : terms) {
    data.rows += term.examples.rows();
    data.sparse = term.examples.features.sparse;
  }
  const double flops = curvature_->cost(operand, data, entries) *
                       gradient_flops(static_cast<double>(entries), outputs);
  RowSum sum{curvature_->result_size(operand)};
  // A slice also has to be short enough for the worker to answer its master in between.
  const double slice_flops = std::clamp(200 * static_cast<double>(sum.size), 4e6, 4e8);
  sum.slice_entries =
      1 + static_cast<std::size_t>(static_cast<double>(entries) * slice_flops / (flops + 1));
  sum.add = [request = *curvature_, loss = *loss_, operand, splits = splits_](
                const Examples& run, std::span<double> sums) {
    add_curvature(request, loss, operand, splits.empty() ? run : training_rows_of(run, splits[0]),
                  sums, add_blas_gram);
  };
  return {on_one_blas_thread(start_row_sum(std::move(sum), terms, threads_)), flops};
}

Work ModelPasses::sum_splits(const std::vector<GradientTerm>& terms, const Block& parameters,
                             std::size_t entries) const {
  if (!loss_ || parameters.rows % splits_.size() != 0)
    throw WireError("the master asked for a cross-validation that makes no sense");
  RowSum sum{split_sums_size(parameters.entries(), splits_.size()),
             std::max<std::size_t>(1U << 16U, 16 * parameters.cols)};
  sum.add = [loss = *loss_, splits = splits_, parameters](const Examples& run,
                                                          std::span<double> sums) {
    add_split_sums(loss, splits, parameters.values.as<double>(), run, sums);
  };
  return {start_row_sum(std::move(sum), terms, threads_),
          gradient_flops(static_cast<double>(entries), parameters.rows)};
}

std::vector<Panel> chunks_of(const PanelStore& store, DataId data, std::span<const UnitId> units) {
  std::vector<Panel> chunks;
  for (const UnitId unit : units) {
    const std::shared_ptr<PanelStore::Held> held = store.find(data, unit);
    if (!held || !held->pieces[0].chunk)
      throw WireError("the master named rows that it never sent");
    chunks.push_back(held->pieces[0]);
  }
  return chunks;
}

}  // namespace firstk
