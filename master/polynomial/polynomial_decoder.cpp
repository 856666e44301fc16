#include "master/polynomial/polynomial_decoder.h"

#include "lib/base/fail.h"

namespace firstk {

void PolynomialDecoder::start_again() {
  roles_.clear();
  results_.clear();
}

bool PolynomialDecoder::fits(const Unit& /*unit*/, const Result& result) const {
  const Split split = code_.split();
  const Shape expected{(shape_.rows + split.m - 1) / split.m, (shape_.cols + split.n - 1) / split.n,
                       shape_.element};
  return expected == result.block && result.folded.empty();
}

void PolynomialDecoder::accept(const Unit& unit, Result result) {
  roles_.push_back(unit.symbol);
  results_.push_back(std::move(result.block));
}

bool PolynomialDecoder::decode(std::size_t /*stripe*/) {
  std::optional<Block> product = operand_.decode(code_, recipe_for(code_, roles_), results_);
  if (product) product_ = std::move(*product);
  if (product || roles_.size() < workers_) return product.has_value();
  fail<RunError>(
      "under the split {}, even all workers' replies do not give this product accurately; --split "
      "1,1,1 adds no error, and --scheme steered avoids it",
      code_.split().text());
}

}  // namespace firstk
