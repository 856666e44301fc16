#include "master/jobs/matmul/product_decoder.h"

#include <algorithm>

#include "lib/base/flop_count.h"
#include "lib/base/time.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/product.h"
#include "lib/matrix/reductions.h"
#include "lib/matrix/vector_kernels.h"
#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/result_check.h"

namespace firstk {

ProductDecoder::ProductDecoder(const RowEncoder& a, Block b, double norm_of_b, bool may_read)
    : a_(a),
      b_(std::move(b)),
      norm_of_b_(norm_of_b),
      may_read_(may_read),
      shape_(product_shape(a.source().shape(), b_)),
      dense_(shape_.sparse ? 0 : shape_.rows * shape_.cols * size_of(shape_.element)),
      stripes_(a.stripes()) {}

bool ProductDecoder::fits(const Unit& unit, const Result& result) const {
  const std::vector<RowRange>& panels = a_.panels(unit.stripe);
  Shape expected = shape_;
  expected.rows = panels[unit.symbol < panels.size() ? unit.symbol : 0].size();
  return expected == result.block && result.folded.empty();
}

void ProductDecoder::accept(const Unit& unit, Result result) {
  const std::vector<RowRange>& panels = a_.panels(unit.stripe);
  if (!shape_.sparse && unit.symbol < panels.size()) {
    const RowRange rows = panels[unit.symbol];
    std::copy_n(result.block.values.data(), result.block.values.size(),
                dense_.data() + (rows.begin * shape_.cols * size_of(shape_.element)));
    result.block = dense_product().slice(rows);
  }
  accepted_.emplace_back(unit, result.block);
  stripes_[unit.stripe].symbols.push_back(unit.symbol);
  stripes_[unit.stripe].results.push_back(std::move(result.block));
}

bool ProductDecoder::decode(std::size_t stripe) {
  if (shape_.sparse) return true;
  const Accuracy accuracy = accuracy_of(shape_.element, b_.rows);
  const double expected_error = usual_scaled_error(a_.statistics(), shape_.element, norm_of_b_);
  const std::vector<RowCode::Recipe> recipes = a_.code().recover(stripes_[stripe].symbols);
  for (const RowCode::Recipe& recipe : recipes) {
    if (!(recipe.gain * expected_error <= accuracy.tolerance)) return false;
  }
  for (const RowCode::Recipe& recipe : recipes) solve(stripe, recipe);
  double bias = -1;
  for (const RowCode::Recipe& recipe : recipes) {
    if (recipe.gain * accuracy.biased_error <= accuracy.tolerance) continue;
    if (bias < 0) bias = accuracy.biased_error * coherence(stripe);
    if (recipe.gain * (expected_error + bias) <= accuracy.tolerance) continue;
    if (!may_read_ || !proves_accurate(a_.panels(stripe)[recipe.symbol])) return false;
  }
  for (const RowCode::Recipe& recipe : recipes) {
    decoded_.push_back(a_.panels(stripe)[recipe.symbol]);
  }
  stripes_[stripe] = {};
  return true;
}

Block ProductDecoder::product() const {
  if (!shape_.sparse) return dense_product();
  std::vector<Block> parts{to_sparse(dense_block(shape_.element, 0, shape_.cols, {}))};
  for (const Received& stripe : stripes_) parts.push_back(stripe.results.front());
  return stack_sparse(parts);
}

bool ProductDecoder::decoded(std::size_t row) const {
  return std::ranges::any_of(decoded_,
                             [&](RowRange rows) { return rows.begin <= row && row < rows.end; });
}

std::vector<Suspect> ProductDecoder::suspects(bool integers) const {
  const ResultCheck check(b_, integers);
  std::vector<Suspect> all;
  for (const auto& [unit, result] : accepted_) {
    const bool is_plain = unit.symbol < a_.panels(unit.stripe).size();
    all.push_back({unit.worker, check.excess(a_.panel(unit), result, is_plain)});
  }
  return all;
}

Block ProductDecoder::dense_product() const {
  return dense_block(shape_.element, shape_.rows, shape_.cols, dense_.bytes());
}

// row = ‖row of A‖ · Σ weight · (a parity result, or a plain one times its row's scale)
void ProductDecoder::solve(std::size_t stripe, const RowCode::Recipe& recipe) {
  const std::vector<RowRange>& panels = a_.panels(stripe);
  const Received& received = stripes_[stripe];
  const RowRange target = panels[recipe.symbol];
  counted_flops += product_flops(target.size() * received.symbols.size(), shape_.cols);
  std::vector<double> sum(shape_.cols);
  with_number_type(shape_.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < target.size(); ++i) {
      std::fill(sum.begin(), sum.end(), 0);
      for (std::size_t index = 0; index < received.symbols.size(); ++index) {
        const std::size_t symbol = received.symbols[index];
        if (i >= received.results[index].rows) continue;
        const double scale =
            symbol < panels.size() ? a_.statistics().scale(panels[symbol].begin + i) : 1;
        add_scaled(recipe.weights[index] * scale, received.results[index].row<T>(i).values, sum);
      }
      const double length = a_.statistics().norm(target.begin + i);
      const std::span<T> out = dense_.as<T>().subspan((target.begin + i) * shape_.cols);
      std::transform(sum.begin(), sum.end(), out.begin(), [&](double value) {
        return length == 0 ? T{} : static_cast<T>(value * length);
      });
    }
  });
}

// The largest result, as a part of ‖row of A‖·‖B‖. Rounding errors can lean one way only in sums
// that grow, so they stay small where this is.
double ProductDecoder::coherence(std::size_t stripe) const {
  const RowRange rows{a_.panels(stripe).front().begin, a_.panels(stripe).back().end};
  std::vector<double> norms(rows.size());
  row_norms(dense_product().slice(rows), norms);
  double largest = 0;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    largest = std::max(largest, norms[i] * a_.statistics().scale(rows.begin + i));
  }
  return largest == 0 ? 0 : largest / norm_of_b_;
}

bool ProductDecoder::proves_accurate(RowRange panel) {
  if (!row_check_) row_check_.emplace(b_);
  return row_check_->proves_accurate(a_.source().read(panel), a_.statistics().norms(panel),
                                     dense_product().slice(panel),
                                     accuracy_of(shape_.element).tolerance);
}

}  // namespace firstk
