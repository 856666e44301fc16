#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "codes/gradient/combine.h"
#include "codes/polynomial/polynomial_recipe.h"
#include "master/jobs/matmul/factor.h"

namespace firstk {

/// What differs between the real numbers and GF(2^8), for one round's operand.
class FieldOperand {
 public:
  virtual ~FieldOperand() = default;

  /// B as it is to be encoded.
  [[nodiscard]] virtual const Block& block() const = 0;
  /// The product, where these replies give it accurately.
  [[nodiscard]] virtual std::optional<Block> decode(const PolynomialCode& code,
                                                    const PolynomialRecipe& recipe,
                                                    std::span<const Block> products) const = 0;
  /// Freivalds' test, as in ProductCheck::verified.
  [[nodiscard]] virtual std::optional<Block> verified(const Block& c,
                                                      const std::function<bool()>& expel) const = 0;
};

/// The same for A. Making one scans it, and throws InputError.
class FieldFactor {
 public:
  virtual ~FieldFactor() = default;

  /// Rows of A as they are to be encoded.
  [[nodiscard]] virtual ScaledRows read(RowRange rows) const = 0;
  [[nodiscard]] virtual bool is_accurate(const PolynomialRecipe& recipe) const = 0;
  /// How far c is from a·b, as a multiple of what rounding explains.
  [[nodiscard]] virtual double excess(const Block& a, const Block& b, const Block& c) const = 0;
  [[nodiscard]] virtual std::unique_ptr<FieldOperand> operand(const Block& b) const = 0;
  /// As in ProductCheck.
  virtual void require_unchanged() const = 0;
};

/// See ProductPlan for `integer_operand_norm`.
std::unique_ptr<FieldFactor> real_factor(const Factor& a, bool verify, std::uint64_t seed,
                                         double integer_operand_norm);
std::unique_ptr<FieldFactor> byte_factor(const Factor& a, bool verify, std::uint64_t seed);

/// Throws InputError unless all entries are whole numbers from 0 to 255.
Source as_bytes(const Factor& factor);

}  // namespace firstk
