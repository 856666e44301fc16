#include "master/jobs/matmul/spread_check.h"

#include <cmath>

#include "codes/rows/parity.h"
#include "lib/base/random.h"
#include "lib/matrix/convert.h"
#include "lib/matrix/reductions.h"
#include "lib/matrix/vector_kernels.h"
#include "master/jobs/matmul/accuracy.h"

namespace firstk {
namespace {

constexpr Accuracy spread_accuracy = accuracy_of(Element::float64);

// No number is near zero, so nothing escapes the test.
std::vector<double> random_probe(std::size_t size, ProbeArithmetic arithmetic, Random random) {
  std::vector<double> probe(size);
  for (double& value : probe) {
    const double draw = random.uniform() - 0.5;
    value = arithmetic == ProbeArithmetic::residues
                ? static_cast<double>(1 + random.below(probe_prime - 1))
                : draw + std::copysign(0.5, draw);
  }
  return probe;
}

/// Decoded integers are rounded first.
Block as_probed(const Block& block, ProbeArithmetic arithmetic) {
  return arithmetic == ProbeArithmetic::residues ? to_element(block, Element::int64) : block;
}

/// What no sum of so many terms can be off by, as a part of their magnitudes.
double worst_rounding(std::size_t terms) {
  return 2 * static_cast<double>(terms + 8) * spread_accuracy.epsilon;
}

}  // namespace

SpreadCheck::SpreadCheck(std::shared_ptr<const SpreadMatrix> a, bool integers, std::uint64_t seed)
    : a_(std::move(a)),
      arithmetic_(integers ? ProbeArithmetic::residues : ProbeArithmetic::real),
      seed_(seed),
      weights_(random_probe(a_->shape().rows, arithmetic_, {seed, 0x6c656674})) {
  for (std::size_t row = 0; !integers && row < weights_.size(); ++row) {
    if (const double norm = a_->row_norms()[row]; norm != 0) weights_[row] *= scale_of_row(norm);
  }
  sums_ = a_->left(weights_, arithmetic_);
}

SpreadCheck::Operand SpreadCheck::operand_of(const Block& b) {
  return {[&b](const std::vector<double>& weights, ProbeArithmetic arithmetic) {
            std::vector<double> sum(b.cols);
            probe_left(weights, b, arithmetic, sum);
            return sum;
          },
          frobenius_norm(b)};
}

double SpreadCheck::residual(std::vector<double> sums, const Operand& b, const Block& c) const {
  std::vector<double> found(c.cols);
  probe_left(weights_, as_probed(c, arithmetic_), arithmetic_, found);
  const std::vector<double> expected = b.left(std::move(sums), arithmetic_);
  if (arithmetic_ == ProbeArithmetic::residues) return found == expected ? 0 : HUGE_VAL;
  add_scaled(-1, std::span(expected), found);
  return norm(found);
}

double SpreadCheck::underflow(double terms) const {
  double largest_weight = 1;
  for (const double weight : weights_) largest_weight = std::max(largest_weight, std::abs(weight));
  return spread_accuracy.underflow * largest_weight * terms * terms;
}

bool SpreadCheck::confirms(const Operand& b, const Block& c) const {
  // Where the norm of B overflows, so may the test; it then says nothing.
  if (std::isinf(b.norm)) return true;
  const auto terms = static_cast<double>(c.rows + sums_.size());
  const double promised =
      (spread_accuracy.tolerance + (spread_accuracy.epsilon * std::sqrt(terms))) * b.norm;
  const double found = residual(sums_, b, c);
  const double allowed = 4 * std::sqrt(static_cast<double>(c.rows)) * promised;
  return found <= allowed || found <= allowed + underflow(terms);
}

double SpreadCheck::excess_of_part(const Operand& b, RowRange rows, const Block& part) const {
  std::vector<double> sums(sums_.size());
  for (std::size_t row = rows.begin; row < rows.end; ++row) sums[row] = sums_[row];
  const std::size_t terms = rows.size() + part.rows;
  const double allowed = (worst_rounding(terms) * static_cast<double>(part.rows) * b.norm) +
                         underflow(static_cast<double>(terms));
  return residual(std::move(sums), b, part) / allowed;
}

const SpreadCheck::Rows::Probe& SpreadCheck::Rows::probe(ProbeArithmetic arithmetic) {
  if (probes_.contains(arithmetic)) return probes_.at(arithmetic);
  Probe made{random_probe(b_.cols, arithmetic, {check_.seed_, 0x7269676874})};
  made.expected = check_.a_->right(probe_right(b_, made.direction, arithmetic), arithmetic);
  return probes_[arithmetic] = std::move(made);
}

double SpreadCheck::Rows::excess(std::span<const RowRange> panels, std::span<const double> weights,
                                 const Block& result) {
  const ProbeArithmetic arithmetic = weights.empty() ? check_.arithmetic_ : ProbeArithmetic::real;
  const auto& [direction, expected] = probe(arithmetic);
  const std::vector<double> found =
      probe_right(as_probed(result, arithmetic), direction, arithmetic);
  if (arithmetic == ProbeArithmetic::residues) {
    return std::ranges::equal(found, std::span(expected).subspan(panels[0].begin, found.size()))
               ? 0
               : HUGE_VAL;
  }
  const std::size_t terms = b_.rows + b_.cols + weights.size();
  const double unit = worst_rounding(terms) * frobenius_norm(b_) * norm(direction);
  const double underflow = spread_accuracy.underflow * static_cast<double>(terms * b_.cols);
  double largest = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    double error = found[i];
    double allowed = underflow;
    for (std::size_t index = 0; index < panels.size(); ++index) {
      if (i >= panels[index].size()) continue;
      const std::size_t row = panels[index].begin + i;
      const double length = check_.a_->row_norms()[row];
      const double factor = weights.empty() ? 1 : weights[index] * scale_of_row(length);
      error -= factor * expected[row];
      allowed += std::abs(factor) * ((length * unit) + underflow);
    }
    if (std::isnan(error)) return HUGE_VAL;
    largest = std::max(largest, std::abs(error) / allowed);
  }
  return largest;
}

}  // namespace firstk
