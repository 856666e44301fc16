#pragma once

#include <memory>
#include <optional>

#include "firstk/options.h"
#include "lib/base/input_watch.h"
#include "master/jobs/matmul/resident_matrix.h"

namespace firstk {

/// A matrix that a user has placed on the workers for many products. Unlike a ResidentMatrix, it
/// checks its operands and converts their types.
class DistributedMatrix {
 public:
  /// Returns once the matrix has arrived. Throws InputError and RunError.
  DistributedMatrix(Session& session, Factor a, const DistributeOptions& options);

  /// As the user gave it.
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// One round, whose result has the operand's element type.
  [[nodiscard]] Block times(const Factor& x);

  [[nodiscard]] std::optional<Split> split() const { return matrix_->split(); }
  /// Without a split, as the speeds suggest.
  void reencode(std::optional<Split> split) { matrix_->reencode(split); }

 private:
  Session& session_;
  Shape shape_;
  std::size_t entries_;
  /// Those of the operand, as the report has them.
  std::size_t columns_;
  std::unique_ptr<ResidentMatrix> matrix_;
  /// The mapped file that the matrix is resent from, if there is one.
  InputWatch::Files files_;
};

}  // namespace firstk
