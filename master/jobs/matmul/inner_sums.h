#pragma once

#include "codes/rows/inner_cut.h"
#include "master/data/resident_data.h"
#include "master/jobs/matmul/product_method.h"

namespace firstk {

/// The chunks of a product that is cut along its inner dimension, and the rounds that sum them.
/// The chunks are placed, steered and summed like those of a fit, so the product has the same bits
/// whoever computed them.
class InnerSums {
 public:
  InnerSums(Session& session, const Scheme& scheme) : session_(session), scheme_(scheme) {}

  /// Call it once. `bytes` are those of the larger factor. It leaves out how pieces are made.
  DataRequest place(std::size_t inner,
                    const std::function<std::size_t(std::size_t)>& entries_before, double bytes,
                    const Shape& product);
  [[nodiscard]] const std::vector<RowRange>& chunks() const { return chunks_; }

  struct Task {
    /// Of float64.
    Shape product;
    double flops = 0;
    /// B, where it is not placed with the chunks.
    std::optional<Block> operand;
  };
  /// One worker's result, over these rows of B.
  struct Part {
    WorkerId worker = 0;
    RowRange rows;
    Block product;
  };

  /// With `parts`, each worker's result comes to the master, and is added to those.
  Block sum(ResidentData& data, const Task& task, std::vector<Part>* parts) const;

 private:
  [[nodiscard]] RoundRequest request_for(const Task& task, Decoder& decoder) const;

  Session& session_;
  const Scheme& scheme_;
  std::vector<RowRange> chunks_;
};

}  // namespace firstk
