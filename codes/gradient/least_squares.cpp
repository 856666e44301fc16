#include "codes/gradient/least_squares.h"

#include <Eigen/QR>

namespace firstk {
namespace {

template <class Decomposition>
std::vector<double> solve(std::size_t rows, std::span<const double> a, std::span<const double> b) {
  using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto height = static_cast<Eigen::Index>(rows);
  const Eigen::MatrixXd left = Eigen::Map<const RowMajor>(a.data(), height, std::ssize(a) / height);
  const Eigen::MatrixXd right =
      Eigen::Map<const RowMajor>(b.data(), height, std::ssize(b) / height);
  const Eigen::MatrixXd x = Decomposition(left).solve(right);
  std::vector<double> solution(static_cast<std::size_t>(x.size()));
  Eigen::Map<RowMajor>(solution.data(), x.rows(), x.cols()) = x;
  return solution;
}

}  // namespace

std::vector<double> solve_least_squares(std::size_t rows, std::span<const double> a,
                                        std::span<const double> b) {
  return solve<Eigen::HouseholderQR<Eigen::MatrixXd>>(rows, a, b);
}

std::vector<double> solve_minimum_norm(std::size_t rows, std::span<const double> a,
                                       std::span<const double> b) {
  return solve<Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd>>(rows, a, b);
}

}  // namespace firstk
