#pragma once

#include <optional>
#include <vector>

#include "master/drivers/round/decoder.h"
#include "master/jobs/matmul/row_check.h"
#include "master/jobs/matmul/row_encoder.h"
#include "master/jobs/matmul/suspect.h"

namespace firstk {

/// Assembles C = A·B from one round's results, solving only for the plain panels that are missing.
class ProductDecoder final : public Decoder {
 public:
  /// Unless it may read A, it refuses a solution whose accuracy only A could prove.
  ProductDecoder(const RowEncoder& a, Block b, double norm_of_b, bool may_read = true);

  [[nodiscard]] bool fits(const Unit& unit, const Result& result) const override;
  void accept(const Unit& unit, Result result) override;
  bool decode(std::size_t stripe) override;

  /// Call once every stripe is decoded.
  [[nodiscard]] Block product() const;
  /// Whether this row of it was solved for.
  [[nodiscard]] bool decoded(std::size_t row) const;
  /// Checks each result by itself, which costs a pass over A. With `integers`, a plain one must be
  /// exact.
  [[nodiscard]] std::vector<Suspect> suspects(bool integers) const;
  [[nodiscard]] const std::vector<std::pair<Unit, Block>>& results() const { return accepted_; }

 private:
  struct Received {
    std::vector<std::size_t> symbols;
    /// In the same order. A dense, plain result is its place in the product.
    std::vector<Block> results;
  };

  [[nodiscard]] Block dense_product() const;
  void solve(std::size_t stripe, const RowCode::Recipe& recipe);
  [[nodiscard]] double coherence(std::size_t stripe) const;
  bool proves_accurate(RowRange panel);

  const RowEncoder& a_;
  Block b_;
  double norm_of_b_;
  bool may_read_;
  Shape shape_;
  Buffer dense_;
  std::vector<Received> stripes_;
  std::vector<std::pair<Unit, Block>> accepted_;
  std::vector<RowRange> decoded_;
  std::optional<RowCheck> row_check_;
};

}  // namespace firstk
