#include "codes/least_squares.h"

#include <Eigen/QR>

namespace firstk {

std::vector<double> solve_least_squares(std::size_t rows, std::span<const double> a,
                                        std::span<const double> b) {
  using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const auto height = static_cast<Eigen::Index>(rows);
  const Eigen::Map<const Matrix> left(a.data(), height, std::ssize(a) / height);
  const Eigen::Map<const Matrix> right(b.data(), height, std::ssize(b) / height);
  const Matrix x = Eigen::HouseholderQR<Matrix>(left).solve(right);
  return {x.data(), x.data() + x.size()};
}

}  // namespace firstk
