#pragma once

#include <cmath>
#include <functional>

#include "lib/model/examples.h"
#include "lib/model/formulation.h"

// What a fit needs to know of its rows before it starts. The results for two runs of rows merge.

namespace firstk {

/// Passes some rows to `visit`, piece by piece.
using RowScan = std::function<void(const std::function<void(const Examples&)>& visit)>;

/// Weighted sums of one column. They are taken about its value in a heavy row, so that a large mean
/// cannot drown the variance. A row of next to no weight may lie anywhere.
struct ColumnSums {
  double origin = 0;
  double weight = 0;
  double first = 0;
  double second = 0;

  [[nodiscard]] bool underflows() const { return first != 0 && second < 1e-300; }
  [[nodiscard]] bool outweighed_by(double row_weight) const { return row_weight > weight; }

  void move_origin(double value) {
    const double shift = origin - value;
    second += shift * ((2 * first) + (weight * shift));
    first += weight * shift;
    origin = value;
  }

  void add(double value, double row_weight) {
    if (outweighed_by(row_weight)) move_origin(value);
    const double distance = value - origin;
    weight += row_weight;
    first += row_weight * distance;
    second += row_weight * distance * distance;
  }

  void merge(ColumnSums other) {
    outweighed_by(other.weight) ? move_origin(other.origin) : other.move_origin(origin);
    weight += other.weight;
    first += other.first;
    second += other.second;
  }

  static auto fields(auto& m) { return std::tie(m.origin, m.weight, m.first, m.second); }
};

/// Of the rows that have any weight.
struct TargetSums {
  ColumnSums labels;
  /// The weighted sums of the offsets, and of their exponentials.
  double offsets = 0;
  double exposures = 0;
  double least_label = HUGE_VAL;
  double most_label = -HUGE_VAL;
  /// The rows so far, with any weight or none, and the first that has the least label.
  std::uint64_t rows = 0;
  std::uint64_t row_of_least = 0;
  std::uint64_t rows_with_weight = 0;

  void add(double label, double weight, double offset);
  /// For other rows, whose `row_of_least` counts from the same first row.
  void merge(const TargetSums& other);

  static auto fields(auto& m) {
    return std::tie(m.labels, m.offsets, m.exposures, m.least_label, m.most_label, m.rows,
                    m.row_of_least, m.rows_with_weight);
  }
};

struct MomentSums {
  TargetSums targets;
  /// Those of sparse rows cover only the stored values.
  std::vector<ColumnSums> features;
};

MomentSums sum_moments(const Shape& shape, const RowScan& scan);

/// Σ weight · z·zᵀ, where z is a row after a basis has centred and scaled it.
struct CrossProducts {
  /// Row-major. Only the lower triangle is filled.
  std::vector<double> matrix;
  double weight = 0;

  /// The block has one row.
  void add(const Basis& basis, const Block& row, double row_weight);
};

/// The largest weight · ‖gradient of a row's score in the basis‖².
double longest_row(const Basis& basis, const RowScan& scan);

}  // namespace firstk
