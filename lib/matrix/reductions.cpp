#include "lib/matrix/reductions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/matrix/simd.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

// These two return squares, of the weighted rows times `scale`.

template <class T>
FIRSTK_IN_KERNEL RowSizes weigh_column(std::span<const T> column, const double* weights,
                                       double scale, double& total) {
  const T* values = column.data();
  double sum = 0;
  double squares = 0;
  double least = HUGE_VAL;
#pragma omp simd reduction(+ : sum, squares) reduction(min : least)
  for (std::size_t i = 0; i < column.size(); ++i) {
    const double term = weights[i] * static_cast<double>(values[i]);
    const double square = (term * scale) * (term * scale);
    sum += term;
    squares += square;
    least = square < least ? square : least;
  }
  total += sum;
  return {squares, least};
}

template <class T>
FIRSTK_IN_KERNEL RowSizes weigh_rows(const Block& block, const double* weights, double scale,
                                     double* sum) {
  RowSizes sizes{0, HUGE_VAL};
  for (std::size_t i = 0; i < block.rows; ++i) {
    const Row<T> row = block.row<T>(i);
    const T* values = row.values.data();
    const double weight = weights[i];
    double squares = 0;
    const auto add = [&](std::size_t entry, std::size_t column) {
      const double term = weight * static_cast<double>(values[entry]);
      sum[column] += term;
      return (term * scale) * (term * scale);
    };
    // Vectors take longer to set up than a short row takes.
    if (block.sparse || block.cols < 16) {
      for (std::size_t e = 0; e < row.values.size(); ++e) squares += add(e, row.column(e));
    } else {
#pragma omp simd reduction(+ : squares)
      for (std::size_t j = 0; j < row.values.size(); ++j) squares += add(j, j);
    }
    sizes = {sizes.all + squares, std::min(sizes.least, squares)};
  }
  return sizes;
}

}  // namespace

double frobenius_norm(const Block& block) {
  return with_number_type(block.element, [&]<class T>(T) { return norm(block.values.as<T>()); });
}

void row_norms(const Block& block, std::span<double> norms) {
  with_number_type(block.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < block.rows; ++i) norms[i] = norm(block.row<T>(i).values);
  });
}

void add_weighted_rows(const Block& block, std::span<const double> weights, std::span<double> sum) {
  with_number_type(block.element, [&]<class T>(T) {
    if (!block.sparse && block.cols == 1) {
      sum[0] += dot(block.values.as<T>(), weights);
      return;
    }
    for (std::size_t i = 0; i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      if (!block.sparse) add_scaled(weights[i], row.values, sum);
      for (std::size_t e = 0; e < row.columns.size(); ++e) {
        sum[row.columns[e]] += weights[i] * static_cast<double>(row.values[e]);
      }
    }
  });
}

RowSizes add_and_measure_rows(const Block& block, std::span<const double> weights, double unit,
                              std::span<double> sum) {
  const RowSizes squares = with_number_type(block.element, [&]<class T>(T) {
    return vectorized([&] {
      return !block.sparse && block.cols == 1
                 ? weigh_column(block.values.as<T>(), weights.data(), 1 / unit, sum[0])
                 : weigh_rows<T>(block, weights.data(), 1 / unit, sum.data());
    });
  });
  return {std::sqrt(squares.all) * unit, std::sqrt(squares.least) * unit};
}

std::vector<double> row_times(const Block& a, std::size_t row, const Block& b) {
  std::vector<double> product(b.cols);
  with_number_type(a.element, [&]<class T>(T) {
    const Row<T> left = a.row<T>(row);
    if (!a.sparse) {
      const std::vector<double> weights(left.values.begin(), left.values.end());
      add_weighted_rows(b, weights, product);
    }
    for (std::size_t e = 0; e < left.columns.size(); ++e) {
      add_weighted_rows(b.slice({left.columns[e], left.columns[e] + 1}),
                        std::array{static_cast<double>(left.values[e])}, product);
    }
  });
  return product;
}

std::vector<double> times_vector(const Block& block, std::span<const double> x) {
  std::vector<double> product(block.rows);
  with_number_type(block.element, [&]<class T>(T) {
    for (std::size_t i = 0; i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      double sum = block.sparse ? 0 : dot(row.values, x);
      for (std::size_t e = 0; e < row.columns.size(); ++e) {
        sum += static_cast<double>(row.values[e]) * x[row.columns[e]];
      }
      product[i] = sum;
    }
  });
  return product;
}

std::optional<Entry> find_non_finite(const Block& block) {
  return with_number_type(block.element, [&]<class T>(T) -> std::optional<Entry> {
    // Most blocks are finite, which vector instructions show at the speed of memory.
    const bool is_finite = vectorized([values = block.values.as<T>()] {
      double zero = 0;
#pragma omp simd reduction(+ : zero)
      for (std::size_t e = 0; e < values.size(); ++e) zero += 0 * static_cast<double>(values[e]);
      return zero == 0;
    });
    for (std::size_t i = 0; !is_finite && i < block.rows; ++i) {
      const Row<T> row = block.row<T>(i);
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        const auto value = static_cast<double>(row.values[e]);
        if (!std::isfinite(value)) return Entry{i, row.column(e), value};
      }
    }
    return std::nullopt;
  });
}

void refuse_entry(std::string_view name, const Entry& entry) {
  fail<InputError>("{} has {} at row {}, column {} (counting from 1); replace it with a number",
                   name, std::isnan(entry.value) ? "a NaN" : "an infinite value", entry.row + 1,
                   entry.column + 1);
}

void refuse_non_finite(std::string_view name, std::size_t first_row, const Block& rows,
                       bool transposed) {
  std::optional<Entry> entry = find_non_finite(rows);
  if (!entry) return;
  entry->row += first_row;
  if (transposed) std::swap(entry->row, entry->column);
  refuse_entry(name, *entry);
}

}  // namespace firstk
