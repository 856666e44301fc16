#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "firstk/detail/eigen.h"
#include "firstk/detail/export.h"
#include "firstk/split.h"

namespace firstk {

class ClusterEngine;
class ResidentMatrix;

/// A matrix that Cluster::distribute has placed on the workers. Copies refer to the same matrix;
/// the workers hold it, and stay up, until the last copy is gone.
class FIRSTK_API CodedMatrix {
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

  /// The same in GF(2^8), for a matrix that was distributed in that field.
  template <detail::Dense X>
    requires std::is_integral_v<typename X::Scalar>
  [[nodiscard]] auto operator*(const X& x) const {
    return detail::to_eigen<detail::DenseProduct<std::int64_t, X>>(times(detail::view_of(x)));
  }

  /// Under a polynomial code: the split of the latest product, or else the first one.
  [[nodiscard]] std::optional<Split> split() const;

  /// From the next product on, the workers use this multiple of the first split. No matrix data is
  /// sent. Throws InputError, with the nearest split that works, where they cannot.
  void reencode(Split split);
  /// From the next product on, the master chooses the split from the workers' speeds.
  void reencode_auto();

 private:
  friend class Cluster;

  CodedMatrix(std::shared_ptr<ClusterEngine> engine, std::shared_ptr<ResidentMatrix> matrix)
      : engine_(std::move(engine)), matrix_(std::move(matrix)) {}
  [[nodiscard]] detail::MatrixData times(const detail::MatrixData& x) const;

  std::shared_ptr<ClusterEngine> engine_;
  std::shared_ptr<ResidentMatrix> matrix_;
};

}  // namespace firstk
