#pragma once

#include "lib/base/input_watch.h"
#include "master/jobs/matmul/product_code.h"

namespace firstk {

/// A matrix that lives on a session's workers, under any code, for as long as the object does.
class ResidentMatrix {
 public:
  /// `a` has the element type that the workers compute in. Returns while the panels are still being
  /// sent. Throws InputError.
  ResidentMatrix(Session& session, Factor a, const ProductPlan& plan);
  /// For a user's matrix of any element type. Returns once it has arrived.
  static std::unique_ptr<ResidentMatrix> distribute(Session& session, Factor a,
                                                    const DistributeOptions& options);

  /// As the caller gave it.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] ProductCode& code() { return *code_; }
  void await_placement() { data_.await_placement(); }

  /// One round. `b` is finite, and matches A's columns and the workers' element type.
  /// `rounds_after` is how many more will follow, as far as is known. A verified product of
  /// integers is int64.
  [[nodiscard]] Block multiply(const Block& b, std::size_t rounds_after = SIZE_MAX);
  /// The same for a user's operand, which it checks and converts. The result has the operand's
  /// type.
  [[nodiscard]] Block times(const Factor& x);

 private:
  Session& session_;
  Shape shape_;
  Element working_;
  std::size_t entries_;
  /// Those of the operand, as the report has them.
  std::size_t columns_;
  /// The mapped file that the matrix is resent from, if there is one.
  InputWatch::Files files_;
  std::unique_ptr<ProductCode> code_;
  ResidentData data_;
};

}  // namespace firstk
