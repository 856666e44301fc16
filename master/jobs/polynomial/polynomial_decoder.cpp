#include "master/jobs/polynomial/polynomial_decoder.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/base/flop_count.h"
#include "lib/matrix/product.h"

namespace firstk {

void PolynomialDecoder::start_again() {
  symbols_.clear();
  senders_.clear();
  results_.clear();
}

bool PolynomialDecoder::fits(const Unit& /*unit*/, const Result& result) const {
  const Split split = code_.split();
  const Shape expected{(shape_.rows + split.m - 1) / split.m, (shape_.cols + split.n - 1) / split.n,
                       shape_.element};
  return expected == result.block && result.folded.empty();
}

void PolynomialDecoder::accept(const Unit& unit, Result result) {
  symbols_.push_back(unit.symbol);
  senders_.push_back(unit.worker);
  results_.push_back(std::move(result.block));
}

bool PolynomialDecoder::decode(std::size_t /*stripe*/) {
  counted_flops += product_flops(symbols_.size() * shape_.rows, shape_.cols);
  product_ = operand_.decode(code_, recipe_for(code_, symbols_), results_);
  if (product_ || symbols_.size() < workers_) return product_.has_value();
  if (std::ranges::any_of(suspects(), [](const Suspect& each) { return each.excess > 1; }))
    return true;
  fail<RunError>(
      "under the split {}, even all workers' replies do not give this product accurately; "
      "@split=1,1,1 adds no error, and @scheme='steered' avoids it",
      code_.split().text());
}

std::vector<Suspect> PolynomialDecoder::suspects() const {
  std::vector<Suspect> all;
  for (std::size_t i = 0; i < symbols_.size(); ++i) {
    const Combination of_a = code_.of_a(symbols_[i], PolynomialCode::Part::whole, a_);
    const Buffer share(of_a.rows.length * of_a.cols.length * size_of(a_.element));
    combine_rows(
        of_a, a_.element, {0, of_a.rows.length}, [&](RowRange rows) { return matrix_.read(rows); },
        share.data());
    const Block& b = operand_.block();
    all.push_back(
        {senders_[i],
         matrix_.excess(dense_block(a_.element, of_a.rows.length, of_a.cols.length, share.bytes()),
                        combine(code_.of_b(symbols_[i], PolynomialCode::Part::whole, b), b),
                        results_[i])});
  }
  return all;
}

}  // namespace firstk
