#include "master/jobs/matmul/inner_sums.h"

#include <algorithm>
#include <bit>

#include "lib/matrix/product.h"
#include "lib/wire/packing.h"
#include "master/drivers/round/progress_poll.h"
#include "master/schemes/chunk_sums.h"

namespace firstk {
namespace {

// Each worker gets a power of two of chunks, so that its results fold into one.
std::size_t count_chunks(std::size_t workers, std::size_t inner, double bytes) {
  constexpr double largest_chunk = 16 << 20U;
  constexpr std::size_t most_to_steer_by = 16;
  // Adding up a chunk's result should cost little beside computing it.
  constexpr std::size_t best_rows = 256;
  const auto least = static_cast<std::size_t>(bytes / largest_chunk) / workers;
  const std::size_t best = std::min(most_to_steer_by, inner / workers / best_rows);
  return workers * std::max(std::bit_ceil(least + 1), std::bit_floor(best));
}

}  // namespace

DataRequest InnerSums::place(std::size_t inner,
                             const std::function<std::size_t(std::size_t)>& entries_before,
                             double bytes, const Shape& product) {
  const Settings& settings = session_.settings();
  DataRequest request{scattered_copies({
      .workers = settings.workers,
      .tolerate = settings.tolerate,
      .seed = settings.seed,
      .rows = inner,
      .entries_before = entries_before,
      .best_panels = count_chunks(settings.workers, inner, bytes),
  })};
  for (const Stripe& stripe : request.placement.stripes) chunks_.push_back(stripe.panels.front());
  constexpr double results_on_a_worker = 8;
  request.other_bytes =
      results_on_a_worker * static_cast<double>(product.rows * product.cols * sizeof(double));
  request.spares = Spares::in_background;
  return request;
}

RoundRequest InnerSums::request_for(const Task& task, Decoder& decoder) const {
  const std::size_t tolerate = session_.settings().tolerate;
  InnerCut cut{task.product.rows * task.product.cols};
  for (std::size_t chunk = 0; task.operand && chunk < chunks_.size(); ++chunk)
    cut.first_rows.push_back(chunks_[chunk].begin);
  return {.operand = task.operand.value_or(Block()),
          .workload = pack(cut),
          .useful_flops = task.flops,
          .schedule = tolerate > 0 ? after_progress_poll(scheme_.schedule(tolerate)) : nullptr,
          .decoder = &decoder};
}

Block InnerSums::sum(ResidentData& data, const Task& task, std::vector<Part>* parts) const {
  const auto as_product = [&](const Block& row) {
    return dense_block(Element::float64, task.product.rows, task.product.cols, row.values);
  };
  const std::size_t entries = task.product.rows * task.product.cols;
  if (parts == nullptr) {
    for (RoutedRound round = data.next_round();;) {
      const auto decoder = tree_decoder(1, entries);
      if (const std::optional<Block> total = round.try_sum(request_for(task, *decoder), *decoder))
        return as_product(*total);
    }
  }
  const auto decoder = tree_decoder(1, entries);
  ObservedDecoder observed(*decoder, [&](const Unit& unit, const Result& result) {
    const RowRange rows{chunks_[unit.stripe].begin,
                        chunks_[unit.stripe + result.folded.size()].end};
    parts->push_back({unit.worker, rows, as_product(result.block)});
  });
  data.run_round(request_for(task, observed));
  return as_product(decoder->parts().own.total());
}

}  // namespace firstk
