#pragma once

#include <Eigen/Core>
#include <Eigen/SparseCore>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "firstk/detail/matrix_data.h"

namespace firstk::detail {

template <class Derived>
void takes_dense(const Eigen::MatrixBase<Derived>&);
template <class Derived>
void takes_sparse(const Eigen::SparseMatrixBase<Derived>&);

template <class M>
concept Dense = requires(const M& matrix) { takes_dense(matrix); };
template <class M>
concept Sparse = requires(const M& matrix) { takes_sparse(matrix); };

template <class T>
concept Number = std::is_same_v<T, double> || std::is_same_v<T, float> ||
                 (std::is_integral_v<T> && (std::is_signed_v<T> || sizeof(T) < 8));

template <class M>
concept Matrix = (Dense<M> || Sparse<M>) && Number<typename M::Scalar>;

template <class M>
using Stored =
    std::conditional_t<std::is_integral_v<typename M::Scalar>, std::int64_t, typename M::Scalar>;

template <class T>
inline constexpr Scalar scalar_of = std::is_same_v<T, double>  ? Scalar::float64
                                    : std::is_same_v<T, float> ? Scalar::float32
                                                               : Scalar::int64;

template <class T, class B>
using DenseProduct =
    Eigen::Matrix<T, Eigen::Dynamic, B::ColsAtCompileTime == 1 ? 1 : Eigen::Dynamic>;

template <class A, class B,
          class T = std::conditional_t<std::is_same_v<Stored<A>, Stored<B>>, Stored<A>, double>>
using Product =
    std::conditional_t<Sparse<A> && Sparse<B>, Eigen::SparseMatrix<T>, DenseProduct<T, B>>;

template <class M>
MatrixData describe(const M& matrix, const void* values) {
  return {scalar_of<Stored<M>>, static_cast<std::size_t>(matrix.rows()),
          static_cast<std::size_t>(matrix.cols()), !M::IsRowMajor, values};
}

template <Dense M>
MatrixData copy_of(const M& matrix) {
  using Copy = Eigen::Matrix<Stored<M>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto copy = std::make_shared<const Copy>(matrix.template cast<Stored<M>>());
  MatrixData data = describe(*copy, copy->data());
  data.owner = copy;
  return data;
}

template <Sparse M>
MatrixData copy_of(const M& matrix) {
  struct Arrays {
    std::vector<Stored<M>> values;
    std::vector<std::uint32_t> indices;
    std::vector<std::uint64_t> offsets{0};
  };
  const auto arrays = std::make_shared<Arrays>();
  const auto& plain = matrix.eval();
  using Plain = std::remove_cvref_t<decltype(plain)>;
  for (Eigen::Index outer = 0; outer < plain.outerSize(); ++outer) {
    for (Eigen::InnerIterator<Plain> entry(plain, outer); entry; ++entry) {
      arrays->values.push_back(entry.value());
      arrays->indices.push_back(static_cast<std::uint32_t>(entry.index()));
    }
    arrays->offsets.push_back(arrays->values.size());
  }
  MatrixData data = describe(plain, arrays->values.data());
  data.offsets = arrays->offsets.data();
  data.indices = arrays->indices.data();
  data.owner = arrays;
  return data;
}

/// Borrows a dense matrix that lies in memory without gaps, and copies anything else.
template <Matrix M>
MatrixData view_of(const M& matrix) {
  if constexpr (Dense<M> && (M::Flags & Eigen::DirectAccessBit) != 0 &&
                std::is_same_v<typename M::Scalar, Stored<M>>) {
    if (matrix.innerStride() == 1 && matrix.outerStride() == matrix.innerSize()) {
      return describe(matrix, matrix.data());
    }
  }
  return copy_of(matrix);
}

template <Matrix M>
MatrixData share(std::shared_ptr<const M> matrix) {
  MatrixData data = view_of(*matrix);
  if (!data.owner) data.owner = std::move(matrix);
  return data;
}

/// `data` is row-major, and has the result's scalar type.
template <class Result>
Result to_eigen(const MatrixData& data) {
  using T = typename Result::Scalar;
  const auto* values = static_cast<const T*>(data.values);
  const auto rows = static_cast<Eigen::Index>(data.rows);
  const auto cols = static_cast<Eigen::Index>(data.cols);
  if constexpr (Sparse<Result>) {
    Eigen::SparseMatrix<T, Eigen::RowMajor> result(rows, cols);
    result.reserve(static_cast<Eigen::Index>(data.offsets[rows]));
    for (Eigen::Index row = 0; row < rows; ++row) {
      result.startVec(row);
      for (std::uint64_t entry = data.offsets[row]; entry < data.offsets[row + 1]; ++entry) {
        result.insertBack(row, data.indices[entry]) = values[entry];
      }
    }
    result.finalize();
    return result;
  } else {
    using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    return Eigen::Map<const Rows>(values, rows, cols);
  }
}

}  // namespace firstk::detail
