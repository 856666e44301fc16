#include "master/jobs/matmul/inner_product.h"

#include <algorithm>
#include <cstring>

#include "lib/matrix/convert.h"
#include "lib/matrix/product.h"
#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/inner_sums.h"
#include "master/jobs/matmul/product_check.h"
#include "master/jobs/matmul/result_check.h"
#include "master/jobs/matmul/striped_product.h"

// A·B is the sum over chunks k of (Aᵀ)ₖᵀ·Bₖ, where a chunk is a run of the rows of Aᵀ and of B. So
// each worker needs only its part of B.

namespace firstk {
namespace {

/// For blocks of one shape.
bool are_equal(const Block& a, const Block& b) {
  for (std::size_t row = 1; a.sparse && row <= a.rows; ++row) {
    if (a.entries_before(row) != b.entries_before(row)) return false;
  }
  const auto same = [](const Bytes& x, const Bytes& y) {
    return x.size() == 0 || x.data() == y.data() || std::memcmp(x.data(), y.data(), x.size()) == 0;
  };
  return same(a.values, b.values) && same(a.columns, b.columns);
}

bool has_same_rows(const RowSource& source, const Block& block) {
  constexpr std::size_t parts = 256;
  if (source.shape() != block) return false;
  for (std::size_t part = 0; part < parts; ++part) {
    const RowRange rows{part * block.rows / parts, (part + 1) * block.rows / parts};
    if (!are_equal(source.read(rows), block.slice(rows))) return false;
  }
  return true;
}

double bytes_of(const RowSource& source) {
  return static_cast<double>(source.entries() * bytes_per_entry(source.shape()));
}

double result_bytes(const Shape& a, const Shape& b) {
  return static_cast<double>(a.rows * b.cols) * sizeof(double);
}

class InnerProduct final : public ProductCode {
 public:
  InnerProduct(Session& session, const Factor& a, const ProductPlan& plan, Source left,
               const Block& b, bool is_gram)
      : session_(session),
        sums_(session, *plan.method.scheme),
        verify_(plan.method.verify),
        check_(a, verify_, plan.integers(), session.settings().seed),
        left_(std::move(left)),
        b_(b),
        pieces_(is_gram ? 1 : 2) {}

  DataRequest take_data_request() override;
  // An idle helper would otherwise be sent the chunks that are still on their way to others.
  [[nodiscard]] bool needs_placement_first() const override { return true; }
  std::optional<Block> try_round(ResidentData& data, const Block& b,
                                 std::size_t rounds_after) override;

 private:
  [[nodiscard]] std::size_t entries_before(std::size_t row) const {
    return b_.entries_before(row) + (pieces_ == 2 ? left_->entries_before(row) : 0);
  }
  [[nodiscard]] Shape product_shape() const { return {left_->shape().cols, b_.cols}; }
  [[nodiscard]] std::vector<Suspect> suspects_among(std::span<const InnerSums::Part> parts) const;

  Session& session_;
  InnerSums sums_;
  bool verify_;
  ProductCheck check_;
  /// Aᵀ.
  Source left_;
  Block b_;
  std::size_t pieces_;
  /// Once a sum has failed its test, each worker's part of it comes to the master.
  bool has_failed_ = false;
};

DataRequest InnerProduct::take_data_request() {
  DataRequest request = sums_.place(
      b_.rows, [&](std::size_t row) { return entries_before(row); },
      std::max(bytes_of(*left_), static_cast<double>(b_.bytes())), product_shape());
  for (Unit& unit : request.placement.units) unit.pieces = pieces_;
  request.make_panel = [this](const Unit& unit, std::size_t piece) {
    const RowRange rows = sums_.chunks()[unit.stripe];
    return Panel{.block = piece + 1 == pieces_ ? b_.slice(rows) : left_->read(rows),
                 .chunk = Chunk{unit.stripe}};
  };
  request.content_of = [this](const Unit& unit, std::size_t piece) {
    const RowRange rows = sums_.chunks()[unit.stripe];
    const std::size_t of_left = left_->entries_before(rows.end) - left_->entries_before(rows.begin);
    const std::size_t bytes =
        piece + 1 == pieces_ ? b_.slice(rows).bytes() : of_left * bytes_per_entry(left_->shape());
    return PieceContent{(unit.stripe * pieces_) + piece, bytes, Chunk{unit.stripe}};
  };
  const double bytes = static_cast<double>(b_.bytes()) + (pieces_ == 2 ? bytes_of(*left_) : 0);
  request.bytes_per_entry =
      bytes / static_cast<double>(std::max<std::size_t>(1, entries_before(b_.rows)));
  return request;
}

std::vector<Suspect> InnerProduct::suspects_among(std::span<const InnerSums::Part> parts) const {
  std::vector<Suspect> suspects;
  for (const auto& [worker, rows, part] : parts) {
    const Block panel = source_of(left_->read(rows))->transposed()->read_all();
    const ResultCheck check(b_.slice(rows), check_.integers());
    suspects.push_back({worker, check.excess(panel, to_element(part, b_.element), true)});
  }
  return suspects;
}

std::optional<Block> InnerProduct::try_round(ResidentData& data, const Block& b,
                                             std::size_t /*rounds_after*/) {
  std::vector<InnerSums::Part> parts;
  const Block total = sums_.sum(data, {product_shape(), product_flops(left_->entries(), b_.cols)},
                                has_failed_ ? &parts : nullptr);
  return session_.record_coding_time(Payload::result, [&]() -> std::optional<Block> {
    Block c = to_element(total, b.element);
    refuse_overflow(c);
    if (!verify_) return c;
    const ProductOrigin origin{accuracy_of(b.element).tolerance, [](std::size_t) { return false; }};
    return check_.verified(b, frobenius_norm(b), c, origin, [&] {
      return !std::exchange(has_failed_, true) ||
             expel_culprit(session_, suspects_among(parts), [&] { check_.require_unchanged(); });
    });
  });
}

}  // namespace

// The figures are the bytes that all workers receive and send together.
std::unique_ptr<ProductCode> inner_or_striped_product(Session& session, Factor a,
                                                      const ProductPlan& plan) {
  constexpr double smallest_operand = 256 << 10U;
  constexpr double clear_gain = 0.8;
  constexpr double results_of_a_worker = 4;
  if (!plan.only_operand || plan.operand.element == Element::int64)
    return striped_product(session, std::move(a), plan);
  const Block& b = *plan.only_operand;
  const auto workers = static_cast<double>(session.settings().workers);
  const auto copies = static_cast<double>(session.settings().tolerate + 1);
  const auto b_bytes = static_cast<double>(b.bytes());
  const double a_bytes = bytes_of(*a.source);
  const double by_rows = (a_bytes * (a.source->shape().sparse ? copies : 1)) + (workers * b_bytes);
  const auto pays = [&](double placed) {
    return (copies * placed) +
               (results_of_a_worker * workers * result_bytes(a.source->shape(), b)) <
           clear_gain * by_rows;
  };
  if (b_bytes >= smallest_operand && b.rows >= session.settings().workers && pays(a_bytes)) {
    Source left = a.source->transposed();
    const bool is_gram = has_same_rows(*left, b);
    if (is_gram || pays(a_bytes + b_bytes))
      return std::make_unique<InnerProduct>(session, a, plan, std::move(left), b, is_gram);
  }
  return striped_product(session, std::move(a), plan);
}

}  // namespace firstk
