#include "lib/matrix/reductions.h"

#include <cmath>

#include "lib/base/fail.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {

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
    for (std::size_t i = 0; i < block.rows; ++i) {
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
