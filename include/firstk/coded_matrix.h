#pragma once

#include <memory>

#include "firstk/detail/eigen.h"

namespace firstk {

/// A matrix that Cluster::distribute has placed on the workers. Copies refer to the same matrix;
/// the workers hold it, and stay up, until the last copy is gone.
class CodedMatrix {
 public:
  [[nodiscard]] Eigen::Index rows() const;
  [[nodiscard]] Eigen::Index cols() const;

  /// A·x or A·X in one round, in the operand's type. A float matrix takes only float operands.
  /// Throws InputError for a wrong shape or a NaN, and RunError where the round cannot finish.
  template <detail::Dense X>
    requires std::is_floating_point_v<typename X::Scalar>
  [[nodiscard]] auto operator*(const X& x) const {
    return detail::to_eigen<detail::DenseProduct<typename X::Scalar, X>>(times(detail::view_of(x)));
  }

 private:
  friend class Cluster;
  class State;

  explicit CodedMatrix(std::shared_ptr<State> state) : state_(std::move(state)) {}
  [[nodiscard]] detail::MatrixData times(const detail::MatrixData& x) const;

  std::shared_ptr<State> state_;
};

}  // namespace firstk
