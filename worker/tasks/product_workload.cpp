#include "lib/matrix/product.h"
#include "lib/wire/wire_error.h"
#include "worker/tasks/workload.h"

namespace firstk {
namespace {

class ProductWorkload final : public Workload {
 public:
  explicit ProductWorkload(Block operand) : operand_(std::move(operand)) {}

  Work begin(const std::shared_ptr<PanelStore::Held>& held) override {
    const Block& panel = held->pieces[0].block;
    if (panel.cols != operand_.rows || panel.element != operand_.element) {
      throw WireError("the master sent matrices that cannot be multiplied");
    }
    return {start_product(panel, operand_), product_flops(panel.entries(), operand_.cols)};
  }

 private:
  Block operand_;
};

}  // namespace

std::unique_ptr<Workload> product_workload(const Start& order, const ComputeContext& /*context*/) {
  return std::make_unique<ProductWorkload>(order.operand);
}

}  // namespace firstk
