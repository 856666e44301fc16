#include "codes/rows/inner_cut.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/product.h"
#include "lib/matrix/reductions.h"
#include "lib/matrix/row_source.h"
#include "lib/wire/packing.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

/// leftᵀ · right, as one row of float64.
class ChunkProduct final : public Computation {
 public:
  ChunkProduct(Block left, Block right) : left_(std::move(left)), right_(std::move(right)) {}

  double advance() override {
    // A vector needs no transposed copy.
    if (right_.cols == 1 && !right_.sparse && right_.element == Element::float64) {
      sum_.resize(left_.cols);
      add_weighted_rows(left_, right_.values.as<double>(), sum_);
      return 1;
    }
    if (!product_) product_ = start_product(source_of(left_)->transposed()->read_all(), right_);
    return product_->advance();
  }

  Block result() override {
    if (!product_) return dense_block(1, left_.cols, std::move(sum_));
    const Block product = to_dense(to_element(product_->result(), Element::float64));
    return dense_block(Element::float64, 1, product.entries(), product.values);
  }

 private:
  Block left_;
  Block right_;
  std::unique_ptr<Computation> product_;
  std::vector<double> sum_;
};

class InnerProductWorkload final : public Workload {
 public:
  InnerProductWorkload(InnerCut cut, Block operand)
      : cut_(std::move(cut)), operand_(std::move(operand)) {}

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override {
    const Block& left = held->pieces.front().block;
    const Block right =
        cut_.first_rows.empty() ? held->pieces.back().block : operand_rows(held->pieces.front());
    if (!held->pieces.front().chunk || left.rows != right.rows || left.element != right.element ||
        left.element == Element::gf256 || left.cols * right.cols != cut_.entries) {
      throw WireError("the master sent matrices that cannot be multiplied");
    }
    return {std::make_unique<ChunkProduct>(left, right), product_flops(left.entries(), right.cols)};
  }

 private:
  /// Empty where the operand has no such rows.
  [[nodiscard]] Block operand_rows(const Panel& piece) const {
    if (!piece.chunk || piece.chunk->number >= cut_.first_rows.size()) return {};
    const std::size_t first = cut_.first_rows[piece.chunk->number];
    if (first > operand_.rows || piece.block.rows > operand_.rows - first) return {};
    return operand_.slice({first, first + piece.block.rows});
  }

  InnerCut cut_;
  Block operand_;
};

}  // namespace

std::unique_ptr<Workload> inner_product_workload(const Start& order,
                                                 const ComputeContext& /*context*/) {
  return folding(
      std::make_unique<InnerProductWorkload>(unpack<InnerCut>(order.work.workload), order.operand));
}

}  // namespace firstk
