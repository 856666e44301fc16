#pragma once

#include <memory>

#include "master/jobs/matmul/product_check.h"
#include "master/jobs/matmul/resident_matrix.h"
#include "master/jobs/matmul/row_encoder.h"

namespace firstk {

/// A matrix that is cut into panels of rows, with copies or parity. Every worker gets all of B.
class StripedMatrix final : public ResidentMatrix {
 public:
  StripedMatrix(Session& session, Factor a, const Plan& plan);
  StripedMatrix(const StripedMatrix&) = delete;
  StripedMatrix& operator=(const StripedMatrix&) = delete;
  ~StripedMatrix() override { session_.drop(data_); }

  [[nodiscard]] const Shape& shape() const override { return rows_->source().shape(); }
  void await_placement() override { session_.await_placement(data_); }

 private:
  std::optional<Block> try_round(const Block& b, std::size_t rounds_after) override;

  Session& session_;
  const Scheme& scheme_;
  bool verify_;
  std::unique_ptr<const ProductCheck> check_;
  std::unique_ptr<const RowEncoder> rows_;
  DataId data_ = 0;
};

}  // namespace firstk
