#include "master/jobs/matmul/lt_decoder.h"

#include <algorithm>

#include "lib/base/flop_count.h"
#include "lib/matrix/product.h"
#include "lib/matrix/vector_kernels.h"
#include "master/jobs/matmul/result_check.h"

namespace firstk {

bool LtDecoder::fits(const Unit& unit, const Result& result) const {
  return Shape{a_.height_of(unit), b_.cols} == result.block && result.folded.empty();
}

void LtDecoder::accept(const Unit& unit, Result result) {
  const RowRange symbols = a_.symbols_of(unit);
  for (std::size_t symbol = symbols.begin; symbol < symbols.end; ++symbol) {
    at_hand_.push_back(symbol);
    progress_.add(symbol);
    panel_of_[symbol] = accepted_.size();
  }
  accepted_.emplace_back(unit, std::move(result.block));
}

bool LtDecoder::decode(std::size_t /*stripe*/) {
  const std::size_t sources = a_.code().sources();
  if (!progress_.suffices() || at_hand_.size() < std::min(next_try_, a_.usual_need())) return false;
  // An accurate result may need many more symbols, and a try after each reply would take longer.
  next_try_ = at_hand_.size() + (sources / 100);
  const double error = usual_scaled_error(a_.statistics(), Element::float64, norm_of_b_);
  std::vector<std::size_t> usable = at_hand_;
  if (error == never) std::erase_if(usable, [&](std::size_t symbol) { return symbol >= sources; });
  const std::vector<LtCode::Step> steps = a_.code().peel(usable);
  const Accuracy accuracy = accuracy_of(Element::float64, a_.source().shape().cols);
  const auto is_fine = [&](const LtCode::Step& step) {
    return step.symbol < sources || step.gain * error <= accuracy.tolerance;
  };
  if (steps.size() < sources || !std::ranges::all_of(steps, is_fine)) return false;
  // Rounding errors can lean one way only in sums that grow, as those of positive numbers do.
  const double largest = solve(steps);
  const double coherence = largest == 0 ? 0 : largest / norm_of_b_;
  return error == never || proves_accurate(steps, error + (accuracy.biased_error * coherence));
}

std::span<const double> LtDecoder::result_of(std::size_t symbol) const {
  const auto& [unit, block] = accepted_[panel_of_[symbol]];
  const std::size_t top = (symbol - a_.symbols_of(unit).begin) * a_.rows_per_symbol();
  return block.slice({top, std::min(block.rows, top + a_.rows_per_symbol())}).values.as<double>();
}

double LtDecoder::solve(std::span<const LtCode::Step> steps) {
  const std::size_t cols = b_.cols;
  const std::size_t size = a_.rows_per_symbol() * cols;
  std::vector<double> scaled(a_.code().sources() * size);
  std::vector<double> product(a_.source().shape().rows * cols);
  double largest = 0;
  for (const LtCode::Step& step : steps) {
    const std::span<const double> result = result_of(step.symbol);
    const std::span<double> found = std::span(scaled).subspan(step.source * size, size);
    std::ranges::copy(result, found.begin());
    for (const std::size_t other : a_.code().terms(step.symbol)) {
      if (other != step.source)
        add_scaled(-1, std::span<const double>(scaled).subspan(other * size, size), found);
      counted_flops += product_flops(size, 1);
    }
    const RowRange rows = a_.rows_of({step.source, step.source + 1});
    const bool is_plain = step.symbol == step.source;
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      const std::span<double> values = found.subspan((row - rows.begin) * cols, cols);
      const double length = is_plain ? 1 : a_.statistics().norm(row);
      add_scaled(length, std::span<const double>(values), std::span(product).subspan(row * cols));
      for (double& value : values) value *= is_plain ? a_.statistics().scale(row) : 1;
      largest = std::max(largest, norm(values));
    }
  }
  product_ = dense_block(a_.source().shape().rows, cols, std::move(product));
  return largest;
}

bool LtDecoder::proves_accurate(std::span<const LtCode::Step> steps, double error) const {
  constexpr double tolerance = accuracy_of(Element::float64).tolerance;
  std::optional<RowCheck> check;
  return std::ranges::all_of(steps, [&](const LtCode::Step& step) {
    if (step.symbol == step.source || step.gain * error <= tolerance) return true;
    if (!check) check.emplace(b_);
    const RowRange rows = a_.rows_of({step.source, step.source + 1});
    return check->proves_accurate(a_.source().read(rows), a_.statistics().norms(rows),
                                  product_.slice(rows), tolerance);
  });
}

std::vector<Suspect> LtDecoder::suspects(bool integers) const {
  const ResultCheck check(b_, integers);
  std::vector<Suspect> all;
  all.reserve(accepted_.size());
  for (const auto& [unit, result] : accepted_)
    all.push_back({unit.worker, check.excess(a_.panel(unit), result, a_.is_plain(unit))});
  return all;
}

}  // namespace firstk
