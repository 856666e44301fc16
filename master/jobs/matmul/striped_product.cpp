#include "master/jobs/matmul/striped_product.h"

#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/product_check.h"
#include "master/jobs/matmul/stripes.h"

namespace firstk {
namespace {

class StripedProduct final : public StripedCode {
 public:
  StripedProduct(Session& session, Factor a, const ProductPlan& plan)
      : StripedCode(session, plan),
        check_(a, plan.method.verify, plan.integers(), session.settings().seed) {
    prepare(std::move(a), check_.statistics());
  }

 private:
  std::optional<Block> verified(const ProductDecoder& decoder, const Block& b, double norm_of_b,
                                Block c) override {
    const ProductOrigin origin{accuracy_of(b.element).tolerance,
                               [&](std::size_t row) { return decoder.decoded(row); }};
    return check_.verified(b, norm_of_b, std::move(c), origin, [&] {
      return expel_culprit(session(), decoder.suspects(check_.integers()),
                           [&] { check_.require_unchanged(); });
    });
  }

  ProductCheck check_;
};

}  // namespace

std::unique_ptr<ProductCode> striped_product(Session& session, Factor a, const ProductPlan& plan) {
  return std::make_unique<StripedProduct>(session, std::move(a), plan);
}

}  // namespace firstk
