#include "lib/optimize/cholesky.h"

#include <algorithm>
#include <cmath>

#include "lib/matrix/vector_kernels.h"

namespace firstk {

Cholesky::Cholesky(const Vectors& matrix, const Vector& signal_to_noise, double least_part)
    : rows_(matrix.size()) {
  Vector unexplained(matrix.size());
  Indices open;
  for (std::size_t j = 0; j < matrix.size(); ++j) {
    unexplained[j] = matrix[j][j];
    if (signal_to_noise[j] > 1 && unexplained[j] > 0) open.push_back(j);
  }
  const auto part = [&](std::size_t j) { return unexplained[j] / matrix[j][j]; };
  while (!open.empty()) {
    const auto next = std::ranges::max_element(
        open, {}, [&](std::size_t column) { return part(column) * signal_to_noise[column]; });
    const std::size_t pivot = pivots_.emplace_back(*next);
    open.erase(next);
    const double diagonal = std::sqrt(unexplained[pivot]);
    for (const std::size_t j : open) {
      const double entry = (matrix[pivot][j] - dot(rows_[j], rows_[pivot])) / diagonal;
      rows_[j].push_back(entry);
      unexplained[j] -= entry * entry;
    }
    rows_[pivot].push_back(diagonal);
    std::erase_if(open, [&](std::size_t j) {
      const bool is_clear = part(j) > least_part && part(j) * signal_to_noise[j] > 1;
      return !is_clear;
    });
  }
}

Vector Cholesky::forward(const Vector& b) const {
  Vector y(pivots_.size());
  for (std::size_t k = 0; k < y.size(); ++k) {
    const Vector& row = rows_[pivots_[k]];
    y[k] = (b[pivots_[k]] - dot(std::span(row).first(k), y)) / row[k];
  }
  return y;
}

Vector Cholesky::backward(Vector y) const {
  for (std::size_t k = y.size(); k-- > 0;) {
    const Vector& row = rows_[pivots_[k]];
    y[k] /= row[k];
    add_scaled(-y[k], std::span(row).first(k), y);
  }
  return spread_to(y, pivots_, rows_.size());
}

}  // namespace firstk
