#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "master/jobs/matmul/accuracy.h"
#include "master/jobs/matmul/product_check.h"
#include "master/jobs/matmul/row_check.h"
#include "master/jobs/polynomial/field.h"

// Rows of A and columns of B are scaled to a norm of 1 before they are mixed, so that each entry of
// C is accurate beside its own row and column.

namespace firstk {
namespace {

constexpr double promised_tolerance = 1e-10;
// Rounding errors that all lean one way grow with the length of the sums.
constexpr double worst_error = 16 * accuracy_of(Element::float64).biased_error;

// A larger norm may overflow, so such a column is scaled by less.
constexpr double largest_norm = 1e300;

template <class Function>
Block transformed(const Block& block, Function function) {
  const Buffer result(block.values.size());
  const std::span<const double> from = block.values.as<double>();
  const std::span<double> to = result.as<double>();
  for (std::size_t i = 0; i < block.rows; ++i) {
    for (std::size_t j = 0; j < block.cols; ++j) {
      to[(i * block.cols) + j] = function(from[(i * block.cols) + j], i, j);
    }
  }
  return dense_block(Element::float64, block.rows, block.cols, result.bytes());
}

std::vector<double> column_norms(const Block& b) {
  std::vector<double> largest(b.cols);
  std::vector<double> norms(b.cols);
  for (std::size_t i = 0; i < b.rows; ++i) {
    const std::span<const double> row = b.row<double>(i).values;
    for (std::size_t j = 0; j < b.cols; ++j) largest[j] = std::max(largest[j], std::abs(row[j]));
  }
  for (std::size_t i = 0; i < b.rows; ++i) {
    const std::span<const double> row = b.row<double>(i).values;
    for (std::size_t j = 0; j < b.cols; ++j) {
      const double part = largest[j] > 0 ? row[j] / largest[j] : 0;
      norms[j] += part * part;
    }
  }
  for (std::size_t j = 0; j < b.cols; ++j) {
    norms[j] = std::min(largest[j] * std::sqrt(norms[j]), largest_norm);
  }
  return norms;
}

class RealFactor final : public FieldFactor {
 public:
  RealFactor(const Factor& a, bool verify, std::uint64_t seed, double integer_operand_norm)
      : source(a.source), check(a, verify, integer_operand_norm > 0, seed) {
    if (std::isinf(statistics.largest_norm())) {
      fail<InputError>("the norm of a row of {} overflows; scale it down, or use @scheme='steered'",
                       a.name);
    }
    // Integers are rounded, which is exact while the error is below a half.
    tolerance =
        std::min(promised_tolerance, 0.25 / (statistics.largest_norm() * integer_operand_norm));
  }

  [[nodiscard]] ScaledRows read(RowRange rows) const override {
    ScaledRows scaled{source->read(rows)};
    if (statistics.all_scalable()) {
      for (std::size_t i = rows.begin; i < rows.end; ++i)
        scaled.scales.push_back(statistics.scale(i));
      return scaled;
    }
    return {transformed(scaled.block, [&](double value, std::size_t i, std::size_t /*j*/) {
      return value == 0 ? 0 : value / statistics.norm(rows.begin + i);
    })};
  }

  [[nodiscard]] bool is_accurate(const PolynomialRecipe& recipe) const override {
    return recipe.residual + (recipe.gain * accuracy_of(Element::float64).usual_error) <= tolerance;
  }

  [[nodiscard]] double excess(const Block& a, const Block& b, const Block& c) const override {
    return RowCheck(b).excess(a, c, accuracy_of(Element::float64).tolerance);
  }

  [[nodiscard]] std::unique_ptr<FieldOperand> operand(const Block& b) const override;
  void require_unchanged() const override { check.require_unchanged(); }

  Source source;
  ProductCheck check;
  const RowStatistics& statistics = check.statistics();
  double tolerance = 0;
};

class RealOperand final : public FieldOperand {
 public:
  RealOperand(const RealFactor& a, const Block& b)
      : a_(a),
        b_(b),
        norm_of_b_(frobenius_norm(b)),
        norms_(column_norms(b)),
        scaled_(transformed(b, [&](double value, std::size_t /*i*/, std::size_t j) {
          return value == 0 ? 0 : value / norms_[j];
        })) {}

  [[nodiscard]] const Block& block() const override { return scaled_; }

  [[nodiscard]] std::optional<Block> decode(const PolynomialCode& code,
                                            const PolynomialRecipe& recipe,
                                            std::span<const Block> products) const override {
    if (!a_.is_accurate(recipe)) return std::nullopt;
    const Buffer c = firstk::decode(code, recipe, products, {a_.source->shape().rows, b_.cols});
    const std::span<double> values = c.as<double>();
    for (std::size_t i = 0; i < a_.source->shape().rows; ++i) {
      for (std::size_t j = 0; j < b_.cols; ++j) {
        double& value = values[(i * b_.cols) + j];
        value = (value * a_.statistics.norm(i) * norms_[j]) + 0.0;
      }
    }
    const Block product =
        dense_block(Element::float64, a_.source->shape().rows, b_.cols, c.bytes());
    if (!(a_.statistics.largest_norm() * norm_of_b_ < largest_norm)) refuse_overflow(product);
    const bool surely = recipe.residual + (recipe.gain * worst_error) <= a_.tolerance;
    return surely || proves_accurate(product) ? std::optional(product) : std::nullopt;
  }

  [[nodiscard]] std::optional<Block> verified(const Block& c,
                                              const std::function<bool()>& expel) const override {
    const ProductOrigin origin{promised_tolerance, [](std::size_t) { return true; }};
    return a_.check.verified(b_, norm_of_b_, c, origin, expel);
  }

 private:
  [[nodiscard]] bool proves_accurate(const Block& c) const {
    const RowCheck check(b_);
    const double underflow = static_cast<double>(b_.entries()) * std::numeric_limits<double>::min();
    bool accurate = true;
    a_.source->for_each_piece([&](std::size_t first, const Block& piece) {
      const RowRange rows{first, first + piece.rows};
      accurate = accurate && check.proves_accurate(piece, a_.statistics.norms(rows), c.slice(rows),
                                                   a_.tolerance, underflow);
    });
    return accurate;
  }

  const RealFactor& a_;
  Block b_;
  double norm_of_b_;
  std::vector<double> norms_;
  Block scaled_;
};

std::unique_ptr<FieldOperand> RealFactor::operand(const Block& b) const {
  return std::make_unique<RealOperand>(*this, b);
}

}  // namespace

std::unique_ptr<FieldFactor> real_factor(const Factor& a, bool verify, std::uint64_t seed,
                                         double integer_operand_norm) {
  return std::make_unique<RealFactor>(a, verify, seed, integer_operand_norm);
}

}  // namespace firstk
