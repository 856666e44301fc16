#pragma once

#include <vector>

#include "master/polynomial/field.h"
#include "master/round/decoder.h"

namespace firstk {

/// Assembles C from one round's products of shares.
class PolynomialDecoder final : public Decoder {
 public:
  /// `code` is the one in force, and may change between attempts.
  PolynomialDecoder(const PolynomialCode& code, const FieldOperand& operand, Shape product,
                    std::size_t workers)
      : code_(code), operand_(operand), shape_(product), workers_(workers) {}

  /// Forgets the results under the code before.
  void start_again();

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override;
  void accept(const Unit& unit, Result result) override;
  bool decode(std::size_t stripe) override;

  [[nodiscard]] const Block& product() const { return product_; }

 private:
  const PolynomialCode& code_;
  const FieldOperand& operand_;
  Shape shape_;
  std::size_t workers_;
  std::vector<std::size_t> roles_;
  std::vector<Block> results_;
  Block product_;
};

}  // namespace firstk
