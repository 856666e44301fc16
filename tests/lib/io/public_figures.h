#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "tests/lib/io/values.h"

namespace firstk::test {

using Json = nlohmann::json;

/// The Frobenius norm of A^T A, whose row j is the sum over i of A(i, j) times row i of A.
inline double gram_norm(const Block& sparse) {
  const Block transposed = transpose_sparse(sparse);
  double squares = 0;
  for (std::size_t j = 0; j < sparse.cols; ++j) {
    std::vector<double> sums(sparse.cols);
    const Row<double> column = transposed.row<double>(j);
    for (std::size_t k = 0; k < column.values.size(); ++k) {
      const Row<double> row = sparse.row<double>(column.columns[k]);
      for (std::size_t e = 0; e < row.values.size(); ++e) {
        sums[row.columns[e]] += column.values[k] * row.values[e];
      }
    }
    squares += std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0);
  }
  return std::sqrt(squares);
}

inline void expect_values(const Block& matrix, const Json& rows) {
  std::vector<double> expected;
  for (const Json& row : rows) {
    for (const Json& value : row) expected.push_back(value.get<double>());
  }
  EXPECT_EQ(matrix.rows, rows.size());
  EXPECT_EQ(values_of(matrix), expected);
}

inline void expect_figures(const Block& matrix, const Json& expected) {
  ASSERT_TRUE(matrix.well_formed());
  const Block sparse = to_sparse(to_element(matrix, Element::float64));
  EXPECT_EQ(matrix.rows, expected.at("shape").at(0).get<std::size_t>());
  EXPECT_EQ(matrix.cols, expected.at("shape").at(1).get<std::size_t>());
  EXPECT_EQ(sparse.entries(), expected.at("nnz").get<std::size_t>());
  const auto norm = expected.at("frobenius_AtA").get<double>();
  EXPECT_NEAR(gram_norm(sparse), norm, 1e-12 * norm);
  if (expected.contains("sum")) {
    const auto values = sparse.values.as<double>();
    EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0),
                expected.at("sum").get<double>(), 1e-11 * std::sqrt(norm));
  }
  if (expected.contains("dense")) expect_values(matrix, expected.at("dense"));
}

}  // namespace firstk::test
