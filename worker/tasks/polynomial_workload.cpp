#include <algorithm>
#include <unordered_map>

#include "codes/gradient/combine.h"
#include "lib/matrix/product.h"
#include "lib/wire/packing.h"
#include "lib/wire/wire_error.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

using Part = PolynomialCode::Part;

// Each block is let go once it is copied, so the whole is never held twice.
Block stack(std::vector<Block> blocks) {
  if (blocks.size() == 1) return blocks[0];
  Shape shape = blocks[0];
  shape.rows = 0;
  for (const Block& block : blocks) shape.rows += block.rows;
  const Buffer whole(shape.rows * shape.cols * size_of(shape.element));
  std::byte* end = whole.data();
  for (Block& each : blocks) {
    const Block block = std::exchange(each, {});
    end = std::copy_n(block.values.data(), block.values.size(), end);
  }
  return dense_block(shape.element, shape.rows, shape.cols, whole.bytes());
}

/// A unit's share of A under the first code, and under the latest finer one.
struct Shares {
  Shape first;
  /// Of the first share, as they arrived: to join them takes longer than to re-encode them.
  std::vector<Block> pieces;
  CodeDescription finer_code;
  /// In the room beside the panel.
  std::size_t finer_rows_done = 0;
};

Shares shares_from(std::vector<Panel>& panels) {
  Shares shares{{0, panels[0].block.cols, panels[0].block.element}};
  for (Panel& panel : panels) {
    if (Shape{panel.block.rows, shares.first.cols, shares.first.element} != panel.block) {
      throw WireError("the master sent pieces that form no share");
    }
    shares.first.rows += panel.block.rows;
    shares.pieces.push_back(std::exchange(panel.block, {}));
  }
  return shares;
}

class PiecewiseProduct final : public Computation {
 public:
  PiecewiseProduct(std::vector<Block> pieces, Block b)
      : pieces_(std::move(pieces)), b_(std::move(b)) {}

  double advance() override {
    if (!running_) running_ = start_product(pieces_[results_.size()], b_);
    const double fraction = running_->advance();
    const double done = static_cast<double>(results_.size()) + fraction;
    if (fraction == 1) results_.push_back(std::exchange(running_, nullptr)->result());
    return done / static_cast<double>(pieces_.size());
  }

  Block result() override { return stack(std::move(results_)); }

 private:
  std::vector<Block> pieces_;
  Block b_;
  std::unique_ptr<Computation> running_;
  std::vector<Block> results_;
};

/// Re-encodes the next band of the share. A cancel loses no more than that band.
class Reencoding final : public Computation {
 public:
  Reencoding(std::shared_ptr<PanelStore::Held> held, Combination combination, RowRange rows)
      : held_(std::move(held)), combination_(std::move(combination)), rows_(rows) {}

  double advance() override {
    const std::size_t row_bytes = combination_.cols.length * size_of(shares().first.element);
    combine_rows(combination_, shares().pieces, rows_,
                 held_->room.data() + (rows_.begin * row_bytes));
    return 1;
  }

  Block result() override {
    shares().finer_rows_done = rows_.end;
    return {};
  }

 private:
  Shares& shares() { return held_->kept<Shares>(); }

  std::shared_ptr<PanelStore::Held> held_;
  Combination combination_;
  RowRange rows_;
};

class PolynomialWorkload final : public Workload {
 public:
  void follow(const WorkOrder& order) override {
    code_.emplace(unpack<CodeDescription>(order.workload));
    for (const UnitOperand& operand : order.operands) operands_[operand.unit] = operand;
  }

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override {
    if (!held->state.has_value()) held->state = shares_from(held->pieces);
    auto& shares = held->kept<Shares>();
    const UnitOperand& operand = operand_for(held->pieces[0].unit, shares.first);

    Combination of_a = code_->of_a(operand.symbol, Part::further, shares.first);
    const Shape shape{of_a.rows.length, of_a.cols.length, shares.first.element};
    const std::size_t bytes = shape.rows * shape.cols * size_of(shape.element);
    if (!of_a.is_identity()) {
      if (shares.finer_code != code_->description()) {
        shares.finer_code = code_->description();
        if (held->room.size() < bytes) held->room = Buffer(bytes);
        shares.finer_rows_done = 0;
      }
      if (shares.finer_rows_done < shape.rows) return reencode(held, std::move(of_a));
    }
    const Combination of_b = code_->of_b(operand.symbol, Part::further, operand.block);
    const Block b = combine(of_b, operand.block);
    const double reencoding = of_b.is_identity() ? 0 : product_flops(operand.block.entries(), 1);
    const double flops = reencoding + product_flops(shape.rows * shape.cols, b.cols);
    if (of_a.is_identity()) return {multiply_first(shares, b), flops};
    const Block a =
        dense_block(shape.element, shape.rows, shape.cols, held->room.bytes().slice(0, bytes));
    return {start_product(a, b), flops};
  }

 private:
  [[nodiscard]] const UnitOperand& operand_for(UnitId unit, const Shape& a) const {
    const auto found = operands_.find(unit);
    if (found != operands_.end()) {
      const Block& b = found->second.block;
      const Element element = code_->exact() ? Element::gf256 : Element::float64;
      if (Shape{a.cols, b.cols, element} == b && a.element == element) return found->second;
    }
    throw WireError("the master sent shares that cannot be multiplied");
  }

  static std::unique_ptr<Computation> multiply_first(Shares& shares, const Block& b) {
    // BLAS needs tall blocks to reach its speed on a wider B, which repays joining the pieces.
    constexpr std::size_t widest_piecewise = 16;
    if (b.cols > widest_piecewise && b.element != Element::gf256) {
      Block whole = stack(std::move(shares.pieces));
      shares.pieces = {std::move(whole)};
    }
    return std::make_unique<PiecewiseProduct>(shares.pieces, b);
  }

  static Work reencode(const std::shared_ptr<PanelStore::Held>& held, Combination combination) {
    const auto& shares = held->kept<Shares>();
    const std::size_t rows = combination.rows.length;
    const std::size_t entries = shares.first.rows * shares.first.cols;
    const std::size_t bands = std::max<std::size_t>(8, entries >> 22U);
    const RowRange band{shares.finer_rows_done,
                        std::min(rows, shares.finer_rows_done + ((rows + bands - 1) / bands))};
    const double flops =
        product_flops(entries, 1) * static_cast<double>(band.size()) / static_cast<double>(rows);
    return {std::make_unique<Reencoding>(held, std::move(combination), band), flops, false};
  }

  std::optional<PolynomialCode> code_;
  std::unordered_map<UnitId, UnitOperand> operands_;
};

}  // namespace

std::unique_ptr<Workload> polynomial_workload(const Start& /*order*/,
                                              const ComputeContext& /*context*/) {
  return std::make_unique<PolynomialWorkload>();
}

}  // namespace firstk
