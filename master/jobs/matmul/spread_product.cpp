#include "master/jobs/matmul/spread_product.h"

#include "lib/base/fail.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/product.h"
#include "lib/matrix/vector_kernels.h"
#include "master/jobs/matmul/inner_sums.h"
#include "master/jobs/matmul/spread_check.h"
#include "master/jobs/matmul/stripes.h"

namespace firstk {
namespace {

std::optional<SpreadCheck> check_for(Session& session, const Factor& a, const ProductPlan& plan) {
  if (!plan.method.verify) return std::nullopt;
  return SpreadCheck(a.spread, plan.integers(), session.settings().seed);
}

/// For a product that has failed its test, and whose results have each been measured again. Where
/// none is off by more than rounding can explain, the product stands.
bool expels(Session& session, const std::vector<Suspect>& suspects, bool integers) {
  if (expel_culprit(session, suspects, [] {})) return true;
  if (integers) refuse_unexplained();
  return false;
}

class SpreadStripes final : public StripedCode {
 public:
  SpreadStripes(Session& session, const Factor& a, const ProductPlan& plan)
      : StripedCode(session, plan),
        a_(a.spread),
        integers_(plan.integers()),
        statistics_(a.source->shape(), a_->row_norms()),
        check_(check_for(session, a, plan)) {
    prepare(a, statistics_);
  }

  DataRequest take_data_request() override {
    DataRequest request = StripedCode::take_data_request();
    request.make_panel = [this](const Unit& /*unit*/, std::size_t /*piece*/) {
      return Panel{.block = without_rows(rows().source().shape())};
    };
    request.make_load = [this](const Unit& unit, std::size_t /*piece*/) {
      const auto [panels, weights] = content_of(unit);
      Load load = a_->input().order_for(unit.worker, panels, false);
      load.parity.assign(weights.begin(), weights.end());
      for (std::size_t index = 0; index < weights.size(); ++index)
        load.heights.push_back(panels[index].size());
      return load;
    };
    request.spares = Spares::in_background;
    if (request.may_add_copies) request.owners = a_->input().owners();
    return request;
  }

 private:
  /// The plain panels in a unit's panel, and their weights if it is parity.
  [[nodiscard]] std::pair<std::span<const RowRange>, std::span<const double>> content_of(
      const Unit& unit) const {
    const std::span<const RowRange> plain = rows().panels(unit.stripe);
    if (unit.symbol < plain.size()) return {plain.subspan(unit.symbol, 1), {}};
    return {plain, rows().code().parity(unit.symbol).first(plain.size())};
  }

  std::optional<Block> verified(const ProductDecoder& decoder, const Block& b, double /*norm_of_b*/,
                                Block c) override {
    if (integers_) c = to_element(c, Element::int64);
    if (!check_ || check_->confirms(SpreadCheck::operand_of(b), c)) return c;
    SpreadCheck::Rows measure(*check_, b);
    std::vector<Suspect> suspects;
    for (const auto& [unit, result] : decoder.results()) {
      const auto [panels, weights] = content_of(unit);
      suspects.push_back({unit.worker, measure.excess(panels, weights, result)});
    }
    return expels(session(), suspects, integers_) ? std::nullopt : std::optional(c);
  }

  std::shared_ptr<const SpreadMatrix> a_;
  bool integers_;
  RowStatistics statistics_;
  std::optional<SpreadCheck> check_;
};

/// Xᵀ·B, or XᵀX, as a sum over chunks of the rows of X.
class SpreadTranspose final : public ProductCode {
 public:
  SpreadTranspose(Session& session, const Factor& a, const ProductPlan& plan)
      : session_(session),
        a_(a.spread),
        plan_(plan),
        sums_(session, *plan.method.scheme),
        check_(check_for(session, a, plan)) {
    if (a.source->shape().element == Element::float64) return;
    fail<InputError>(
        "the integers in {} are too large for an exact product with its transpose on the workers; "
        "convert them to float64, or have the master read them",
        a.name);
  }

  DataRequest take_data_request() override {
    Shape form = a_->input().shape();
    form.element = Element::float64;
    const std::size_t entry_bytes = bytes_per_entry(form);
    DataRequest request = sums_.place(
        form.rows, [&](std::size_t row) { return a_->entries_before_input_row(row); },
        static_cast<double>(a_->entries() * entry_bytes), {form.cols, plan_.operand.cols});
    request.make_panel = [form](const Unit& unit, std::size_t /*piece*/) {
      return Panel{.block = without_rows(form), .chunk = Chunk{unit.stripe}};
    };
    request.make_load = [this](const Unit& unit, std::size_t /*piece*/) {
      return a_->input().order_for(unit.worker, {&sums_.chunks()[unit.stripe], 1}, false);
    };
    request.content_of = [entry_bytes](const Unit& unit, std::size_t /*piece*/) {
      return PieceContent{unit.stripe, unit.entries * entry_bytes, Chunk{unit.stripe}};
    };
    request.bytes_per_entry = static_cast<double>(entry_bytes);
    request.owners = a_->input().owners();
    request.other_bytes += plan_.is_gram ? 0 : plan_.operand_bytes();
    return request;
  }

  [[nodiscard]] bool needs_placement_first() const override { return true; }

  std::optional<Block> try_round(ResidentData& data, const Block& b,
                                 std::size_t /*rounds_after*/) override {
    std::vector<InnerSums::Part> parts;
    Block c = sums_.sum(data,
                        {{a_->shape().rows, b.cols},
                         product_flops(a_->entries(), b.cols),
                         plan_.is_gram ? std::nullopt : std::optional(b)},
                        has_failed_ ? &parts : nullptr);
    return session_.record_coding_time(Payload::result, [&]() -> std::optional<Block> {
      const SpreadCheck::Operand right = plan_.is_gram ? own_rows() : SpreadCheck::operand_of(b);
      refuse_overflow_if_possible(c, RowStatistics(a_->shape(), a_->row_norms()), right.norm);
      if (plan_.integers()) c = to_element(c, Element::int64);
      if (!check_ || check_->confirms(right, c)) return c;
      if (!std::exchange(has_failed_, true)) return std::nullopt;
      std::vector<Suspect> suspects;
      suspects.reserve(parts.size());
      for (const auto& [worker, rows, part] : parts)
        suspects.push_back({worker, check_->excess_of_part(right, rows, part)});
      return expels(session_, suspects, plan_.integers()) ? std::nullopt : std::optional(c);
    });
  }

 private:
  /// X as the right factor.
  [[nodiscard]] SpreadCheck::Operand own_rows() const {
    return {std::bind_front(&SpreadMatrix::right, a_), norm(a_->row_norms())};
  }

  Session& session_;
  std::shared_ptr<const SpreadMatrix> a_;
  ProductPlan plan_;
  InnerSums sums_;
  std::optional<SpreadCheck> check_;
  /// Once a sum has failed its test, each worker's part of it comes to the master.
  bool has_failed_ = false;
};

}  // namespace

void check_spread_method(const ProductMethod& method, bool is_transposed) {
  std::vector<const Scheme*> able = schemes(Purpose::matmul);
  std::erase_if(able, [&](const Scheme* scheme) {
    return scheme->products.place == nullptr ||
           (is_transposed && scheme->products.mixing != Mixing::where_harmless);
  });
  if (std::ranges::count(able, method.scheme) > 0 && !method.gf256 && method.code.empty()) return;
  fail<InputError>(
      "{} that is on the workers takes only real numbers, no @code, and the scheme{} {}; choose "
      "{}, or give the matrix to the master",
      is_transposed ? "the transpose of a matrix" : "a matrix", able.size() == 1 ? "" : "s",
      names_of(able), able.size() == 1 ? "that" : "one of those");
}

std::unique_ptr<ProductCode> spread_product(Session& session, const Factor& a,
                                            const ProductPlan& plan) {
  if (a.spread->is_transposed()) return std::make_unique<SpreadTranspose>(session, a, plan);
  return std::make_unique<SpreadStripes>(session, a, plan);
}

}  // namespace firstk
