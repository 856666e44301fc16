#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/flop_count.h"
#include "lib/base/random.h"
#include "lib/matrix/gf256.h"
#include "lib/matrix/product.h"
#include "master/jobs/matmul/suspect.h"
#include "master/jobs/polynomial/field.h"

namespace firstk {
namespace {

// A wrong product passes each with a chance of 1 in 256.
constexpr std::size_t probes = 4;

class ByteFactor final : public FieldFactor {
 public:
  ByteFactor(const Factor& a, bool verify, std::uint64_t seed)
      : source(a.source), name_(a.name), seed_(seed) {
    if (verify) probed_a = probe_all_rows();
  }

  [[nodiscard]] ScaledRows read(RowRange rows) const override { return {source->read(rows)}; }
  [[nodiscard]] bool is_accurate(const PolynomialRecipe& recipe) const override {
    return recipe.residual == 0;
  }
  [[nodiscard]] double excess(const Block& a, const Block& b, const Block& c) const override {
    return std::ranges::equal(probed(c, 0).values.view(),
                              gf256::product(probed(a, 0), b).values.view())
               ? 0
               : HUGE_VAL;
  }
  [[nodiscard]] std::unique_ptr<FieldOperand> operand(const Block& b) const override;
  void require_unchanged() const override {
    if (probed_a.rows == 0) return;
    if (!std::ranges::equal(probed_a.values.view(), probe_all_rows().values.view())) {
      refuse_changed(name_);
    }
  }

  /// R · these rows, for a random R with a column for each row of A.
  [[nodiscard]] Block probed(const Block& rows, std::size_t first_row) const {
    counted_flops += product_flops(rows.entries(), 1);
    std::vector<std::uint8_t> r(probes * rows.rows);
    for (std::size_t i = 0; i < r.size(); ++i) {
      r[i] = static_cast<std::uint8_t>(
          Random{seed_, i / rows.rows, first_row + (i % rows.rows)}.next());
    }
    return gf256::product(dense_block(probes, rows.rows, std::move(r)), rows);
  }

  Source source;
  Block probed_a;

 private:
  [[nodiscard]] Block probe_all_rows() const {
    std::vector<std::uint8_t> sum(probes * source->shape().cols);
    source->for_each_piece([&](std::size_t first, const Block& piece) {
      gf256::add_scaled(1, probed(piece, first).values.as<std::uint8_t>(), sum);
    });
    return dense_block(probes, source->shape().cols, std::move(sum));
  }

  std::string name_;
  std::uint64_t seed_;
};

class ByteOperand final : public FieldOperand {
 public:
  ByteOperand(const ByteFactor& a, Block b) : a_(a), b_(std::move(b)) {}

  [[nodiscard]] const Block& block() const override { return b_; }

  [[nodiscard]] std::optional<Block> decode(const PolynomialCode& code,
                                            const PolynomialRecipe& recipe,
                                            std::span<const Block> products) const override {
    if (!a_.is_accurate(recipe)) return std::nullopt;
    const Shape shape{a_.source->shape().rows, b_.cols, Element::gf256};
    return dense_block(shape.element, shape.rows, shape.cols,
                       firstk::decode(code, recipe, products, shape).bytes());
  }

  [[nodiscard]] std::optional<Block> verified(const Block& c,
                                              const std::function<bool()>& expel) const override {
    if (std::ranges::equal(a_.probed(c, 0).values.view(),
                           gf256::product(a_.probed_a, b_).values.view())) {
      return c;
    }
    if (!expel()) refuse_unexplained();
    return std::nullopt;
  }

 private:
  const ByteFactor& a_;
  Block b_;
};

std::unique_ptr<FieldOperand> ByteFactor::operand(const Block& b) const {
  return std::make_unique<ByteOperand>(*this, b);
}

}  // namespace

std::unique_ptr<FieldFactor> byte_factor(const Factor& a, bool verify, std::uint64_t seed) {
  return std::make_unique<ByteFactor>(a, verify, seed);
}

Source as_bytes(const Factor& factor) {
  factor.source->for_each_piece([&](std::size_t first, const Block& piece) {
    with_type(piece.element, [&]<class T>(T) {
      for (std::size_t i = 0; i < piece.rows; ++i) {
        const Row<T> row = piece.row<T>(i);
        const auto bad = std::find_if_not(row.values.begin(), row.values.end(), [](T value) {
          const auto real = static_cast<double>(value);
          return real >= 0 && real <= 255 && real == static_cast<std::uint8_t>(real);
        });
        if (bad == row.values.end()) continue;
        std::pair place(first + i + 1, row.column(bad - row.values.begin()) + 1);
        if (factor.transposed) std::swap(place.first, place.second);
        fail<InputError>(
            "{} has {} at row {}, column {} (counting from 1), and @field='gf256' takes only whole "
            "numbers from 0 to 255",
            factor.name, *bad, place.first, place.second);
      }
    });
  });
  return converted(factor.source, Element::gf256, true);
}

}  // namespace firstk
