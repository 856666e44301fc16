#include "lib/optimize/cholesky.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/matrix/simd.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

constexpr std::size_t rows_at_once = 4;
using FewRows = std::array<const double*, rows_at_once>;

// The rows are short, so one at a time would spend longer on adding up its lanes than on products.
FIRSTK_IN_KERNEL std::array<double, rows_at_once> dots_with(const Vector& x, const FewRows& rows) {
  constexpr std::size_t width = 4;
  std::array<std::array<double, width>, rows_at_once> partial{};
  std::size_t k = 0;
  for (; k + width <= x.size(); k += width) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < rows_at_once; ++i) {
#pragma omp simd
      for (std::size_t lane = 0; lane < width; ++lane) {
        partial[i][lane] += rows[i][k + lane] * x[k + lane];
      }
    }
  }
  std::array<double, rows_at_once> sums{};
  for (std::size_t i = 0; i < rows_at_once; ++i) {
    sums[i] = (partial[i][0] + partial[i][1]) + (partial[i][2] + partial[i][3]);
    for (std::size_t rest = k; rest < x.size(); ++rest) sums[i] += rows[i][rest] * x[rest];
  }
  return sums;
}

/// The product of x with each of the chosen rows, which are as long as it.
Vector products_with(const Vector& x, const Vectors& rows, const Indices& chosen) {
  Vector products(chosen.size() + rows_at_once);
  vectorized([&] {
    for (std::size_t first = 0; first < chosen.size(); first += rows_at_once) {
      FewRows few{};
      for (std::size_t i = 0; i < rows_at_once; ++i) {
        few[i] = rows[chosen[std::min(first + i, chosen.size() - 1)]].data();
      }
      std::ranges::copy(dots_with(x, few), &products[first]);
    }
  });
  return products;
}

}  // namespace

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
    const Vector explained = products_with(rows_[pivot], rows_, open);
    for (std::size_t i = 0; i < open.size(); ++i) {
      const std::size_t j = open[i];
      const double entry = (matrix[pivot][j] - explained[i]) / diagonal;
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
