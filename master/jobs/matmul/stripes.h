#pragma once

#include "master/jobs/matmul/product_code.h"
#include "master/jobs/matmul/product_decoder.h"

namespace firstk {

/// A product whose A is cut into stripes of rows, wherever A is. Its subclasses verify.
class StripedCode : public ProductCode {
 public:
  DataRequest take_data_request() override;
  std::optional<Block> try_round(ResidentData& data, const Block& b,
                                 std::size_t rounds_after) final;

 protected:
  StripedCode(Session& session, const ProductPlan& plan)
      : session_(session), scheme_(*plan.method.scheme), plan_(plan) {}

  /// Call it once. The statistics must live as long as the object.
  void prepare(Factor a, const RowStatistics& statistics);
  /// See ProductCheck::verified.
  virtual std::optional<Block> verified(const ProductDecoder& decoder, const Block& b,
                                        double norm_of_b, Block c) = 0;

  [[nodiscard]] Session& session() const { return session_; }
  [[nodiscard]] const RowEncoder& rows() const { return *rows_; }

 private:
  // These also make the encoder.
  Placement place_under_scheme(const PlacementRequest& request);
  Placement place_under_own_code(const PlacementRequest& request);

  Session& session_;
  const Scheme& scheme_;
  ProductPlan plan_;
  Source a_;
  bool is_spread_ = false;
  const RowStatistics* statistics_ = nullptr;
  bool may_mix_ = false;
  std::unique_ptr<const RowEncoder> rows_;
};

}  // namespace firstk
