#include "lib/model/row_sums.h"

#include "lib/matrix/convert.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

/// Calls `visit(row of doubles, label, weight, offset)` for each.
template <class Visit>
void for_each_row(const RowScan& scan, Visit visit) {
  scan([&](const Examples& piece) {
    const Block block = to_element(piece.features, Element::float64);
    for (std::size_t i = 0; i < piece.rows(); ++i)
      visit(block.row<double>(i), piece.label(i), piece.weight(i), piece.offset(i));
  });
}

void add_sparse_moments(const RowScan& scan, MomentSums& sums) {
  // The sums of a million features do not fit the processor's cache.
  constexpr std::size_t entries_ahead = 32;
  scan([&](const Examples& piece) {
    const Block block = to_element(piece.features, Element::float64);
    const auto values = block.values.as<double>();
    const auto columns = block.columns.as<std::uint32_t>();
    ColumnSums* const features = sums.features.data();
    for (std::size_t i = 0, e = 0; i < piece.rows(); ++i) {
      const double weight = piece.weight(i);
      sums.targets.add(piece.label(i), weight, piece.offset(i));
      for (const std::size_t end = block.entries_before(i + 1); e < end; ++e) {
        __builtin_prefetch(features + columns[std::min(e + entries_ahead, columns.size() - 1)]);
        features[columns[e]].add(values[e], weight);
      }
    }
  });
}

void add_dense_moments(const RowScan& scan, MomentSums& sums) {
  const ColumnSums& labels = sums.targets.labels;
  std::vector<double> origin(sums.features.size());
  std::vector<double> first(origin.size());
  std::vector<double> second(origin.size());
  for_each_row(scan, [&](Row<double> row, double label, double weight, double offset) {
    for (std::size_t j = 0; labels.outweighed_by(weight) && j < origin.size(); ++j) {
      ColumnSums column{origin[j], labels.weight, first[j], second[j]};
      column.move_origin(row.values[j]);
      std::tie(origin[j], first[j], second[j]) =
          std::tie(column.origin, column.first, column.second);
    }
    sums.targets.add(label, weight, offset);
    add_moments(weight, row.values, origin, first, second);
  });
  for (std::size_t j = 0; j < origin.size(); ++j)
    sums.features[j] = {origin[j], labels.weight, first[j], second[j]};
}

}  // namespace

void TargetSums::add(double label, double weight, double offset) {
  ++rows;
  labels.add(label, weight);
  if (weight == 0) return;
  ++rows_with_weight;
  offsets += weight * offset;
  exposures += offset == 0 ? weight : weight * std::exp(offset);
  if (label < least_label) row_of_least = rows - 1;
  least_label = std::min(least_label, label);
  most_label = std::max(most_label, label);
}

void TargetSums::merge(const TargetSums& other) {
  labels.merge(other.labels);
  offsets += other.offsets;
  exposures += other.exposures;
  if (std::tie(other.least_label, other.row_of_least) < std::tie(least_label, row_of_least))
    row_of_least = other.row_of_least;
  least_label = std::min(least_label, other.least_label);
  most_label = std::max(most_label, other.most_label);
  rows += other.rows;
  rows_with_weight += other.rows_with_weight;
}

MomentSums sum_moments(const Shape& shape, const RowScan& scan) {
  MomentSums sums{{}, zeros<ColumnSums>(shape.cols)};
  (shape.sparse ? add_sparse_moments : add_dense_moments)(scan, sums);
  return sums;
}

void CrossProducts::add(const Basis& basis, const Block& row, double row_weight) {
  const std::size_t size = basis.scale.size();
  const Block values = to_dense(to_element(row, Element::float64));
  std::vector<double> scaled(size);
  matrix.resize(size * size);
  weight += row_weight;
  for (std::size_t j = 0; j < size; ++j) {
    scaled[j] = basis.scale[j] * (values.values.as<double>()[j] - basis.mean[j]);
    add_scaled(row_weight * scaled[j], std::span(scaled).first(j + 1),
               std::span(matrix).subspan(j * size));
  }
}

double longest_row(const Basis& basis, const RowScan& scan) {
  const std::vector<double>& scale = basis.scale;
  const std::vector<double>& mean = basis.mean;
  const auto square = [](double value) { return value * value; };
  double of_zeros = square(basis.intercept_scale);
  for (std::size_t j = 0; j < scale.size(); ++j) of_zeros += square(scale[j] * mean[j]);
  const auto squared_length = [&](Row<double> row) {
    double sum =
        row.columns.empty() && !row.values.empty() ? square(basis.intercept_scale) : of_zeros;
    for (std::size_t e = 0; e < row.values.size(); ++e) {
      const std::size_t j = row.column(e);
      sum += square(scale[j] * (row.values[e] - mean[j]));
      if (!row.columns.empty()) sum -= square(scale[j] * mean[j]);
    }
    return sum;
  };
  const auto decorrelated_length = [&](Row<double> row) {
    std::vector<double> gradient(scale.size() + 1);
    for (std::size_t e = 0; e < row.values.size(); ++e) gradient[row.column(e)] = row.values[e];
    gradient.back() = 1;
    basis.pull_back(gradient);
    return dot(gradient, gradient);
  };
  double longest = 0;
  for_each_row(scan, [&](Row<double> row, double /*label*/, double weight, double /*offset*/) {
    const double length = basis.factor.empty() ? squared_length(row) : decorrelated_length(row);
    longest = std::max(longest, weight * length);
  });
  return longest;
}

}  // namespace firstk
