#include <algorithm>
#include <unordered_map>

#include "codes/combine.h"
#include "lib/matrix/product.h"
#include "lib/wire/wire_error.h"
#include "worker/workload.h"

namespace firstk {
namespace {

using Part = PolynomialCode::Part;

/// A unit's share of A under the first code, and under the latest finer one.
struct Shares {
  Block first;
  CodeDescription finer_code;
  Buffer finer;
  std::size_t finer_rows_done = 0;
};

// Each piece is let go once it is copied, so the share is never held twice.
Block join_pieces(std::vector<Panel>& pieces) {
  Shape shape = pieces[0].block;
  shape.rows = 0;
  for (const Panel& piece : pieces) {
    if (piece.block.sparse || piece.block.cols != shape.cols ||
        piece.block.element != shape.element) {
      throw WireError("the master sent pieces that form no share");
    }
    shape.rows += piece.block.rows;
  }
  if (pieces.size() == 1) return pieces[0].block;
  const Buffer whole(shape.rows * shape.cols * size_of(shape.element));
  std::byte* end = whole.data();
  for (Panel& piece : pieces) {
    const Block block = std::exchange(piece.block, {});
    end = std::copy_n(block.values.data(), block.values.size(), end);
  }
  return dense_block(shape.element, shape.rows, shape.cols, whole.bytes());
}

/// Re-encodes the next band of the share. A cancel loses no more than that band.
class Reencoding final : public Computation {
 public:
  Reencoding(std::shared_ptr<ShareStore::Held> held, Combination combination, RowRange rows)
      : held_(std::move(held)), combination_(std::move(combination)), rows_(rows) {}

  double advance() override {
    const Block& first = shares().first;
    combine_rows(
        combination_, first.element, rows_,
        [&](RowRange range) { return ScaledRows{first.slice(range)}; },
        shares().finer.data() + (rows_.begin * combination_.cols.length * size_of(first.element)));
    return 1;
  }

  Block result() override {
    shares().finer_rows_done = rows_.end;
    return {};
  }

 private:
  Shares& shares() { return held_->kept<Shares>(); }

  std::shared_ptr<ShareStore::Held> held_;
  Combination combination_;
  RowRange rows_;
};

class CodedWorkload final : public Workload {
 public:
  void follow(const CodedOrder& order) override {
    code_.emplace(order.code);
    for (const CodedOperand& operand : order.operands) operands_[operand.unit] = operand;
  }

  Work begin(const std::shared_ptr<ShareStore::Held>& held) override {
    if (!held->state.has_value()) held->kept<Shares>().first = join_pieces(held->pieces);
    auto& shares = held->kept<Shares>();
    const CodedOperand& operand = operand_for(held->pieces[0].unit, shares.first);

    Block a = shares.first;
    Combination of_a = code_->of_a(operand.role, Part::further, a);
    if (!of_a.is_identity()) {
      const Shape shape{of_a.rows.length, of_a.cols.length, a.element};
      if (shares.finer_code != code_->description()) {
        shares.finer_code = code_->description();
        shares.finer = Buffer(shape.rows * shape.cols * size_of(shape.element));
        shares.finer_rows_done = 0;
      }
      if (shares.finer_rows_done < shape.rows) return reencode(held, std::move(of_a));
      a = dense_block(shape.element, shape.rows, shape.cols, shares.finer.bytes());
    }
    const Combination of_b = code_->of_b(operand.role, Part::further, operand.share);
    const Block b = combine(of_b, operand.share);
    const double reencoding = of_b.is_identity() ? 0 : product_flops(operand.share.entries(), 1);
    return {start_product(a, b), reencoding + product_flops(a.entries(), b.cols)};
  }

 private:
  [[nodiscard]] const CodedOperand& operand_for(UnitId unit, const Block& a) const {
    const auto found = operands_.find(unit);
    if (found != operands_.end()) {
      const Block& b = found->second.share;
      const Element element = code_->exact() ? Element::gf256 : Element::float64;
      if (Shape{a.cols, b.cols, element} == b && a.element == element) return found->second;
    }
    throw WireError("the master sent shares that cannot be multiplied");
  }

  static Work reencode(const std::shared_ptr<ShareStore::Held>& held, Combination combination) {
    const auto& shares = held->kept<Shares>();
    const std::size_t rows = combination.rows.length;
    const std::size_t bands = std::max<std::size_t>(8, shares.first.entries() >> 22U);
    const RowRange band{shares.finer_rows_done,
                        std::min(rows, shares.finer_rows_done + ((rows + bands - 1) / bands))};
    const double flops = product_flops(shares.first.entries(), 1) *
                         static_cast<double>(band.size()) / static_cast<double>(rows);
    return {std::make_unique<Reencoding>(held, std::move(combination), band), flops, false};
  }

  std::optional<PolynomialCode> code_;
  std::unordered_map<UnitId, CodedOperand> operands_;
};

}  // namespace

std::unique_ptr<Workload> coded_workload() { return std::make_unique<CodedWorkload>(); }

}  // namespace firstk
