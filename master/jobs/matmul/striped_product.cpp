#include "master/jobs/matmul/striped_product.h"

#include "lib/matrix/product.h"
#include "lib/matrix/reductions.h"
#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/panel_counts.h"
#include "master/jobs/matmul/product_check.h"
#include "master/jobs/matmul/product_code.h"
#include "master/jobs/matmul/product_decoder.h"

namespace firstk {
namespace {

// Decoded integers are rounded, which is exact only while the promised error is below a half.
bool rounds_safely(const Shape& a, const RowStatistics& statistics, const ProductPlan& plan) {
  if (a.element == Element::int64) return false;
  if (plan.integer_operand_norm == 0) return true;
  return accuracy_of(a.element).tolerance * statistics.largest_norm() * plan.integer_operand_norm <
         0.25;
}

class StripedProduct final : public ProductCode {
 public:
  StripedProduct(Session& session, Factor a, const ProductPlan& plan);

  DataRequest take_data_request() override { return std::move(request_); }
  std::optional<Block> try_round(ResidentData& data, const Block& b,
                                 std::size_t rounds_after) override;

 private:
  Session& session_;
  const Scheme& scheme_;
  bool verify_;
  ProductCheck check_;
  std::optional<RowEncoder> rows_;
  DataRequest request_{Placement(0)};
};

StripedProduct::StripedProduct(Session& session, Factor a, const ProductPlan& plan)
    : session_(session),
      scheme_(*plan.method.scheme),
      verify_(plan.method.verify),
      check_(a, verify_, plan.integers(), session.settings().seed) {
  const Settings& settings = session.settings();
  const RowStatistics& statistics = check_.statistics();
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
  rows_.emplace(a.source, statistics, placement, scheme_.products.row_code, settings.seed);
  const auto element_bytes = static_cast<double>(size_of(source.shape().element));
  request_ = {std::move(placement), [this](const Unit& unit, std::size_t /*piece*/) {
                return Panel{.block = rows_->panel(unit)};
              }};
  request_.bytes_per_entry = static_cast<double>(bytes_per_entry(source.shape()));
  if (!plan.operand.sparse) {
    request_.other_bytes =
        element_bytes * static_cast<double>(plan.operand.rows * plan.operand.cols);
  }
  request_.key = plan.key;
  request_.may_add_copies = scheme_.steers_among_copies();
}

std::optional<Block> StripedProduct::try_round(ResidentData& data, const Block& b,
                                               std::size_t /*rounds_after*/) {
  const double norm_of_b = frobenius_norm(b);
  ProductDecoder decoder(*rows_, b, norm_of_b);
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
    if (!(rows_->statistics().largest_norm() * norm_of_b <
          accuracy_of(c.element).largest_number / 2)) {
      refuse_overflow(c);
    }
    if (!verify_) return c;
    const ProductOrigin origin{accuracy_of(b.element).tolerance,
                               [&](std::size_t row) { return decoder.decoded(row); }};
    return check_.verified(b, norm_of_b, c, origin, [&] {
      return expel_culprit(session_, decoder.suspects(check_.integers()),
                           [&] { check_.require_unchanged(); });
    });
  });
}

}  // namespace

std::unique_ptr<ProductCode> striped_product(Session& session, Factor a, const ProductPlan& plan) {
  return std::make_unique<StripedProduct>(session, std::move(a), plan);
}

}  // namespace firstk
