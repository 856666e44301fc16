#include "master/jobs/matmul/striped_product.h"

#include "lib/matrix/product.h"
#include "lib/matrix/reductions.h"
#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/panel_counts.h"
#include "master/jobs/matmul/product_decoder.h"

namespace firstk {
namespace {

// Decoded integers are rounded, which is exact only while the promised error is below a half.
bool rounds_safely(const Shape& a, const RowStatistics& statistics,
                   const ResidentMatrix::Plan& plan) {
  if (a.element == Element::int64) return false;
  if (plan.integer_operand_norm == 0) return true;
  return accuracy_of(a.element).tolerance * statistics.largest_norm() * plan.integer_operand_norm <
         0.25;
}

}  // namespace

StripedMatrix::StripedMatrix(Session& session, Factor a, const Plan& plan)
    : session_(session), scheme_(*plan.method.scheme), verify_(plan.method.verify) {
  const Settings& settings = session.settings();
  const Time start = session.now();
  check_ = std::make_unique<ProductCheck>(a, verify_, plan.integers(), settings.seed);
  const RowStatistics& statistics = check_->statistics();
  const bool exact = rounds_safely(a.source->shape(), statistics, plan);
  if (scheme_.products.mixing == Mixing::always) {
    if (!exact) refuse_large_integers(scheme_.name);
    if (a.source->shape().sparse)
      densify(session, a, scheme_.name, settings.workers - settings.tolerate);
  }

  const RowSource& source = *a.source;
  const PanelCounts counts = panel_counts(source, plan.operand, settings);
  Placement placement = scheme_.products.place({
      .workers = settings.workers,
      .tolerate = settings.tolerate,
      .seed = settings.seed,
      .rows = source.shape().rows,
      .entries_before = [&](std::size_t row) { return source.entries_before(row); },
      .may_mix = exact && !source.shape().sparse && statistics.all_scalable(),
      .least_panels = counts.least,
      .best_panels = counts.best,
  });
  rows_ = std::make_unique<RowEncoder>(a.source, statistics, placement, settings.seed);
  const auto element_bytes = static_cast<double>(size_of(source.shape().element));
  DataRequest request{std::move(placement), [this](const Unit& unit, std::size_t /*piece*/) {
                        return Panel{.block = rows_->panel(unit)};
                      }};
  request.bytes_per_entry = static_cast<double>(bytes_per_entry(source.shape()));
  request.sources = [this](const Unit& unit) {
    const std::size_t plain = rows_->panels(unit.stripe).size();
    return unit.symbol < plain ? 0 : plain;
  };
  if (!plan.operand.sparse) {
    request.other_bytes =
        element_bytes * static_cast<double>(plan.operand.rows * plan.operand.cols);
  }
  request.key = plan.key;
  session.coded(Payload::data, start, RowStatistics::flops(source));
  data_ = session.place(std::move(request));
}

std::optional<Block> StripedMatrix::try_round(const Block& b, std::size_t /*rounds_after*/) {
  const double norm_of_b = frobenius_norm(b);
  ProductDecoder decoder(*rows_, b, norm_of_b);
  session_.run_round({
      .data = data_,
      .operand = b,
      .flops_per_entry = product_flops(1, b.cols),
      .useful_flops = product_flops(rows_->source().entries(), b.cols),
      .schedule =
          scheme_.schedule != nullptr ? scheme_.schedule(session_.settings().tolerate) : nullptr,
      .decoder = &decoder,
  });
  const Time start = session_.now();
  Block c = decoder.product();

  const RowStatistics& statistics = rows_->statistics();
  if (!(statistics.largest_norm() * norm_of_b < accuracy_of(c.element).largest_number / 2)) {
    refuse_overflow(c);
  }
  const double flops = verify_ ? product_flops(c.entries(), 1) : 0;
  std::optional<Block> product = std::move(c);
  if (verify_) {
    const ProductOrigin origin{accuracy_of(b.element).tolerance,
                               [&](std::size_t row) { return decoder.decoded(row); }};
    product = check_->verified(b, norm_of_b, *product, origin, [&] {
      return expel_culprit(session_, decoder.suspects(check_->integers()),
                           [&] { check_->require_unchanged(); });
    });
  }
  if (product) session_.coded(Payload::result, start, flops);
  return product;
}

}  // namespace firstk
