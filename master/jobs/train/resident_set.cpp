#include "master/jobs/train/resident_set.h"

#include "lib/base/flop_count.h"
#include "lib/base/invariant.h"
#include "lib/matrix/product.h"
#include "lib/matrix/vector_kernels.h"
#include "lib/model/row_function.h"
#include "lib/model/split_sums.h"
#include "lib/wire/packing.h"
#include "master/drivers/round/progress_poll.h"
#include "master/schemes/own_code.h"
#include "master/schemes/resending.h"
#include "master/schemes/steered.h"

namespace firstk {

ResidentSet::ResidentSet(Session& session, const TrainingSet& set, Plan plan)
    : session_(session), set_(set), scheme_(plan.scheme), model_(std::move(plan.model)) {
  plan.chunks.partitions = plan.request.partitions();
  plan.chunks.seed = session.settings().seed;
  chunks_ = set.cut(plan.chunks);
  plan.request.chunks_per_partition = chunks_->per_partition();
  plan.request.entries_before = [&](std::size_t chunk) { return chunks_->entries_before(chunk); };
  plan_ = scheme_.training.plan(plan.request);
  request_ = {std::move(plan_.placement),
              [this](const Unit& unit, std::size_t index) { return piece_of(unit, index); }};
  constexpr double vectors_on_a_worker = 8;
  // A row also has a label and a weight.
  const auto bytes = static_cast<double>((set.entries() * bytes_per_entry(set.shape())) +
                                         (set.rows() * 2 * sizeof(double)));
  session.lock()->recorder().begin_job(
      "train", scheme_.name, set.shape(), set.entries(), set.outputs(),
      gradient_flops(static_cast<double>(set.entries()), set.outputs()), bytes);
  request_.bytes_per_entry = bytes / static_cast<double>(std::max<std::size_t>(1, set.entries()));
  request_.other_bytes =
      vectors_on_a_worker * static_cast<double>(plan.chunks.parameters * sizeof(double));
  if (plan_.survival) announce_survival(session, *plan_.survival);
  request_.spares = Spares::in_background;
  request_.key = plan.key;
  request_.may_follow_hosts = !plan_.reassigns;
  request_.may_add_copies = scheme_.adds_copies;
  request_.heals_from_peers = scheme_.schedule != nullptr;
  request_.content_of = [this, per_entry = request_.bytes_per_entry](const Unit& unit,
                                                                     std::size_t index) {
    const ChunkTerm term = plan_.terms(unit)[index];
    const std::size_t entries =
        chunks_->entries_before(term.chunk + 1) - chunks_->entries_before(term.chunk);
    return PieceContent{term.chunk,
                        static_cast<std::size_t>(per_entry * static_cast<double>(entries)),
                        Chunk{term.chunk, term.slot, term.coefficient}};
  };
  if (!chunks_->are_loaded()) return;
  if (scheme_.adds_copies) request_.owners = chunks_->owners();
  request_.make_load = [this](const Unit& unit, std::size_t index) {
    return chunks_->load(plan_.terms(unit)[index].chunk, unit.worker);
  };
}

void ResidentSet::place() { data_.emplace(session_, std::move(request_)).await_placement(); }

double ResidentSet::mean_gradient(std::vector<double> parameters, std::uint64_t step,
                                  double batch_fraction, std::span<double> gradient,
                                  const Check* check) {
  const std::size_t outputs = set_.outputs();
  const std::size_t width = parameters.size() / outputs;
  return run_round({model_, plan_.form, {session_.settings().seed, step, batch_fraction}},
                   dense_block(outputs, width, std::move(parameters)),
                   gradient_flops(batch_fraction, outputs), gradient, check);
}

double ResidentSet::narrowed_gradient(std::vector<std::uint64_t> features,
                                      std::vector<double> parameters, std::span<double> gradient) {
  const Block operand = dense_block(set_.outputs(), features.size() + 1, std::move(parameters));
  const bool has_room = session_.lock()->distributor().has_room_to_double(data_->id());
  return run_round({.model = model_,
                    .form = plan_.form,
                    .features = std::move(features),
                    .keeps_narrowed = has_room},
                   operand, gradient_flops(1, set_.outputs()), gradient, nullptr);
}

std::vector<double> ResidentSet::mean_curvature(const CurvatureRequest& request,
                                                const Block& operand, const Check* check,
                                                std::vector<std::uint64_t> split) {
  has_summed_hessians_ |= request.kind == CurvatureRequest::Kind::hessian;
  std::vector<double> means(request.result_size(operand));
  const double passes = request.cost(operand, set_.shape(), set_.entries());
  means.back() = run_round(
      {model_, plan_.form, {session_.settings().seed, 0, 1}, request, std::move(split)}, operand,
      gradient_flops(passes, set_.outputs()), std::span(means).first(means.size() - 1), check);
  return means;
}

std::vector<double> ResidentSet::mean_of_splits(std::vector<std::uint64_t> splits,
                                                std::vector<double> parameters,
                                                const Check* check) {
  const std::size_t outputs = splits.size() * set_.outputs();
  std::vector<double> means(split_sums_size(parameters.size(), splits.size()) - 1);
  run_round({.model = model_, .form = plan_.form, .splits = std::move(splits)},
            dense_block(outputs, set_.cols() + 1, std::move(parameters)),
            gradient_flops(1, outputs), means, check);
  return means;
}

Block ResidentSet::sum_of_function(FunctionSpec spec, const Block& arguments) {
  const Check every_row;
  spec.is_folded = plan_.form == GradientSpec::Form::folded;
  if (!spec.is_folded || !scheme_.training.exact) spec.element = Element::float64;
  auto [total, counts] = sum_round({pack(spec), arguments, spec.step, spec.padded_size(),
                                    gradient_flops(1 / static_cast<double>(spec.batches), 1),
                                    scheme_.training.exact ? nullptr : &every_row, spec.element});
  if (counts[0] == 1) return total;
  std::vector<double> once(total.cols);
  add_scaled(1 / counts[0], total.values.as<double>(), once);
  return dense_block(1, total.cols, std::move(once));
}

std::pair<Block, std::vector<double>> ResidentSet::sum_round(const SumRequest& request) {
  const Check* check = request.check;
  const bool needs_every_panel = check != nullptr && plan_.decoder_of_all != nullptr;
  std::unique_ptr<GradientDecoder> decoder;
  std::optional<Block> total;
  for (RoutedRound round = data_->next_round(); !total;) {
    decoder = needs_every_panel ? plan_.decoder_of_all(request.size)
                                : plan_.decoder(request.step, request.size);
    if (request.element == Element::float32) decoder->use_float32();
    ObservedDecoder noting(
        *decoder, [&](const Unit& unit, const Result&) { contributors_.insert(unit.worker); });
    total = round.try_sum(
        {.operand = request.operand,
         .workload = request.workload,
         .flops_per_entry = request.flops_per_entry * plan_.useful_part,
         .useful_flops = request.flops_per_entry * static_cast<double>(set_.entries()),
         .schedule = schedule(check != nullptr),
         .partial = check != nullptr ? PartialResultPolicy{} : plan_.partial,
         .decoder = &noting,
         .is_check = check != nullptr,
         .needs_every_panel = needs_every_panel,
         .excluded = check != nullptr ? check->excluded : std::set<WorkerId>{}},
        *decoder);
  }
  set_.require_unchanged();
  return {std::move(*total), decoder->counts()};
}

double ResidentSet::run_round(GradientSpec gradient, const Block& operand, double flops_per_entry,
                              std::span<double> means, const Check* check) {
  const MiniBatch batch = gradient.batch;
  if (check != nullptr && gradient.form == GradientSpec::Form::pipelined)
    gradient.form = GradientSpec::Form::combined;
  const auto [total, counts] =
      sum_round({pack(gradient), operand, batch.step, means.size() + 1, flops_per_entry, check});
  double weight = 0;
  for (std::size_t partition = 0; partition < counts.size(); ++partition) {
    const double count = counts[partition];
    FIRSTK_INVARIANT(check == nullptr || std::abs((count / counts[0]) - 1) < 1e-6);
    weight += count * chunks_->weight_of_partition(partition);
    if (count == 0 || check != nullptr) continue;
    rows_recovered_ += chunks_->rows_of_partition(partition);
  }
  if (check == nullptr) ++rounds_;
  // Dividing by the batch's expected weight, rather than by its own, keeps the estimate unbiased.
  const double factor = weight > 0 ? 1 / (batch.fraction * weight) : 0;
  const std::span<const double> sum = total.values.as<double>();
  for (std::size_t i = 0; i < means.size(); ++i) means[i] = factor * sum[i];
  return factor * sum.back();
}

std::size_t ResidentSet::spare_copies() const {
  if (plan_.survival) return plan_.survival->losses;
  const bool has_copies = scheme_.training.exact && scheme_.redundancy == Redundancy::by_tolerate;
  return has_copies ? session_.settings().tolerate : 0;
}

void ResidentSet::forget_rounds() {
  contributors_.clear();
  rounds_ = rows_recovered_ = 0;
}

double ResidentSet::recovered_fraction() const {
  if (rounds_ == 0) return 1;
  return static_cast<double>(rows_recovered_) / static_cast<double>(rounds_ * set_.rows());
}

Panel ResidentSet::piece_of(const Unit& unit, std::size_t index) {
  const ChunkTerm term = plan_.terms(unit)[index];
  const Examples examples = chunks_->read(term.chunk);
  counted_flops += product_flops(examples.features.entries(), 1);
  Chunk chunk{term.chunk, term.slot, term.coefficient};
  chunk.take_arrays(examples);
  return {.block = examples.features, .chunk = std::move(chunk)};
}

std::unique_ptr<Schedule> ResidentSet::schedule(bool is_check) const {
  const std::size_t tolerate = session_.settings().tolerate;
  if (is_check) return with_resending(after_progress_poll(steered_schedule(tolerate)));
  if (scheme_.schedule == nullptr || tolerate == 0) return nullptr;
  return after_progress_poll(scheme_.schedule(tolerate));
}

}  // namespace firstk
