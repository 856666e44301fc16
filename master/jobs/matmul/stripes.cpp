#include "master/jobs/matmul/stripes.h"

#include "codes/rows/stripe_code.h"
#include "lib/base/fingerprint.h"
#include "lib/matrix/product.h"
#include "lib/matrix/reductions.h"
#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/panel_counts.h"
#include "master/schemes/own_code.h"

namespace firstk {

void StripedCode::prepare(Factor a, const RowStatistics& statistics) {
  const bool must_mix = scheme_.products.mixing == Mixing::always;
  if (must_mix) prepare_for_mixing(session_, a, statistics, plan_);
  a_ = a.source;
  is_spread_ = a.spread != nullptr;
  statistics_ = &statistics;
  // With copies, most rows stay where they were read. Parity would move them all.
  may_mix_ = rounds_safely(a_->shape(), statistics, plan_) && !a_->shape().sparse &&
             statistics.all_scalable() && (must_mix || !is_spread_);
}

DataRequest StripedCode::take_data_request() {
  const Settings& settings = session_.settings();
  const Shape& shape = a_->shape();
  const std::size_t entry_bytes = bytes_per_entry(shape);
  PanelCounts counts = panel_counts(*a_, plan_.operand, settings);
  // With several stripes, the copies and parity of one are fetched while the next is sent.
  constexpr std::size_t overlapping_stripes = 8;
  if (scheme_.redundancy == Redundancy::by_tolerate && settings.tolerate > 0 && !is_spread_ &&
      sends_once(session_, static_cast<double>(a_->entries() * entry_bytes))) {
    counts.least =
        std::max(counts.least, std::min(counts.best, overlapping_stripes * settings.workers));
  }
  const PlacementRequest wanted{
      .workers = settings.workers,
      .tolerate = settings.tolerate,
      .seed = settings.seed,
      .rows = shape.rows,
      .entries_before = [&](std::size_t row) { return a_->entries_before(row); },
      .may_mix = may_mix_,
      .least_panels = counts.least,
      .best_panels = counts.best,
  };
  DataRequest request{plan_.method.code.empty() ? place_under_scheme(wanted)
                                                : place_under_own_code(wanted)};
  request.make_panel = [this](const Unit& unit, std::size_t /*piece*/) {
    return Panel{.block = rows_->panel(unit)};
  };
  request.content_of = [this, entry_bytes](const Unit& unit, std::size_t /*piece*/) {
    PieceContent content{(unit.symbol * rows_->stripes()) + unit.stripe,
                         unit.entries * entry_bytes};
    if (unit.symbol >= rows_->panels(unit.stripe).size()) {
      content.parity = rows_->code().parity(unit.symbol);
      content.cols = a_->shape().cols;
    }
    return content;
  };
  // The plain panels of the user's own code are on no worker.
  if (!plan_.method.code.empty()) request.content_of = nullptr;
  request.bytes_per_entry = static_cast<double>(entry_bytes);
  request.other_bytes = plan_.operand_bytes();
  // A job that resumes on other machines may cut its panels differently.
  if (plan_.key) request.key = fingerprint(std::to_string(rows_->stripes()), *plan_.key);
  request.may_add_copies = scheme_.adds_copies;
  return request;
}

Placement StripedCode::place_under_scheme(const PlacementRequest& request) {
  Placement placement = scheme_.products.place(request);
  // Solving for many panels at once may well amplify the rounding errors so many times. Where that
  // could exceed the tolerance, the master would have to compute those rows again.
  constexpr double likely_gain = 32;
  const Accuracy accuracy = accuracy_of(a_->shape().element, a_->shape().cols);
  const bool may_add_parity =
      scheme_.adds_copies && likely_gain * accuracy.biased_error <= accuracy.tolerance;
  for (Stripe& stripe : placement.stripes) {
    stripe.has_unstored_parity = may_add_parity && stripe.panels.size() > 1;
    if (stripe.has_unstored_parity) stripe.symbols += stripe.panels.size();
  }
  const Stripe first = placement.stripes.empty() ? Stripe{} : placement.stripes.front();
  const std::size_t width = first.panels.size();
  rows_ = std::make_unique<RowEncoder>(
      a_, *statistics_, placement,
      scheme_.products.row_code(width, first.symbols - width, request.seed));
  return placement;
}

Placement StripedCode::place_under_own_code(const PlacementRequest& request) {
  const CodeMatrix& generator = plan_.method.code;
  const Survival survival = check_generator(generator, session_.settings());
  announce_survival(session_, survival);
  Placement placement = one_coded_symbol_per_worker(request, generator[0].size(), survival.losses);
  rows_ = std::make_unique<RowEncoder>(a_, *statistics_, placement,
                                       std::make_unique<StripeCode>(generator));
  return placement;
}

std::optional<Block> StripedCode::try_round(ResidentData& data, const Block& b,
                                            std::size_t /*rounds_after*/) {
  const double norm_of_b = frobenius_norm(b);
  ProductDecoder decoder(*rows_, b, norm_of_b, !is_spread_);
  data.run_round({
      .operand = b,
      .flops_per_entry = product_flops(1, b.cols),
      .useful_flops = product_flops(rows_->source().entries(), b.cols),
      .schedule =
          scheme_.schedule != nullptr ? scheme_.schedule(session_.settings().tolerate) : nullptr,
      .decoder = &decoder,
  });
  return session_.record_coding_time(Payload::result, [&]() -> std::optional<Block> {
    Block c = decoder.product();
    refuse_overflow_if_possible(c, rows_->statistics(), norm_of_b);
    if (!plan_.method.verify) return c;
    return verified(decoder, b, norm_of_b, std::move(c));
  });
}

}  // namespace firstk
