#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "firstk/detail/export.h"

namespace firstk {

/// Some rows of the training data, with their features as given. Valid only during the call.
struct Rows {
  std::size_t count = 0;
  std::size_t features = 0;
  /// Row by row. Of sparse data, only the stored entries.
  std::span<const double> values;
  /// Empty for dense data. Else row i's entries start at offsets[i] − offsets[0], and `columns`
  /// has the feature of each.
  std::span<const std::uint64_t> offsets;
  std::span<const std::uint32_t> columns;
  /// Text labels are numbered from 0, in the order of their bytes.
  std::span<const double> labels;
  /// Empty where all are 1.
  std::span<const double> weights;

  [[nodiscard]] double weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }

  // For dense and sparse data alike. The vectors have at least `features` entries.

  [[nodiscard]] FIRSTK_API double dot(std::size_t row, std::span<const double> vector) const;
  /// sum += factor · row
  FIRSTK_API void add_to(std::size_t row, double factor, std::span<double> sum) const;
};

/// A model of the user's own, whose objective is the mean of a loss over the rows. Give it to
/// Cluster::train, and to the workers in WorkerOptions::models.
///
/// The functions may be called on several threads at once, and must give the same result for the
/// same arguments. A worker in which one throws leaves the job, and says why.
struct CustomModel {
  /// By this the workers know it.
  std::string name;

  /// Returns the sum of weight · loss over the rows, and adds its gradient to `gradient`.
  std::function<double(const Rows& rows, std::span<const double> parameters,
                       std::span<double> gradient)>
      value_and_gradient;

  /// Optional: the parameters to start from, which also fixes their number. By default a zero for
  /// each feature.
  std::function<std::vector<double>(std::size_t features)> start;

  /// Optional: adds that sum's Hessian times `direction` to `product`. By default it is estimated
  /// from two gradients.
  std::function<void(const Rows& rows, std::span<const double> parameters,
                     std::span<const double> direction, std::span<double> product)>
      hessian_product;
};

}  // namespace firstk
