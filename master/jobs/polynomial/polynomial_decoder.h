#pragma once

#include <vector>

#include "master/drivers/round/decoder.h"
#include "master/jobs/matmul/suspect.h"
#include "master/jobs/polynomial/field.h"

namespace firstk {

/// Assembles C from one round's products of shares.
class PolynomialDecoder final : public Decoder {
 public:
  /// `code` is the one in force, and may change between attempts.
  PolynomialDecoder(const PolynomialCode& code, const FieldFactor& matrix,
                    const FieldOperand& operand, Shape a, std::size_t workers)
      : code_(code),
        matrix_(matrix),
        operand_(operand),
        a_(a),
        shape_{a.rows, operand.block().cols, a.element},
        workers_(workers) {}

  /// Forgets the results under the code before.
  void start_again();

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override;
  void accept(const Unit& unit, Result result) override;
  bool decode(std::size_t stripe) override;

  /// Nothing where even all replies did not give it accurately, because one of them is wrong.
  [[nodiscard]] const std::optional<Block>& product() const { return product_; }
  /// Checks each result by itself, which costs a pass over A for each.
  [[nodiscard]] std::vector<Suspect> suspects() const;

 private:
  const PolynomialCode& code_;
  const FieldFactor& matrix_;
  const FieldOperand& operand_;
  Shape a_;
  Shape shape_;
  std::size_t workers_;
  std::vector<std::size_t> symbols_;
  std::vector<WorkerId> senders_;
  std::vector<Block> results_;
  std::optional<Block> product_;
};

}  // namespace firstk
