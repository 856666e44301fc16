#include "master/jobs/train/moments.h"

#include <cmath>
#include <tuple>

#include "lib/base/fail.h"
#include "lib/matrix/reductions.h"
#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

// Sums are taken about a feature's value in a heavy row, so that a large mean cannot drown the
// variance. A row of next to no weight may lie anywhere.
struct Sums {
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
};

std::vector<Sums> sparse_sums(const TrainingSet& set, Sums& labels) {
  std::vector<Sums> sums(set.cols());
  set.for_each_row([&](Row<double> row, double label, double weight) {
    labels.add(label, weight);
    for (std::size_t e = 0; e < row.values.size(); ++e) {
      sums[row.columns[e]].add(row.values[e], weight);
    }
  });
  for (Sums& column : sums) column.add(0, labels.weight - column.weight);
  return sums;
}

std::vector<Sums> dense_sums(const TrainingSet& set, Sums& labels) {
  std::vector<double> origin(set.cols());
  std::vector<double> first(set.cols());
  std::vector<double> second(set.cols());
  set.for_each_row([&](Row<double> row, double label, double weight) {
    for (std::size_t j = 0; labels.outweighed_by(weight) && j < origin.size(); ++j) {
      Sums column{origin[j], labels.weight, first[j], second[j]};
      column.move_origin(row.values[j]);
      std::tie(origin[j], first[j], second[j]) =
          std::tie(column.origin, column.first, column.second);
    }
    labels.add(label, weight);
    add_moments(weight, row.values, origin, first, second);
  });
  std::vector<Sums> sums(set.cols());
  for (std::size_t j = 0; j < sums.size(); ++j) {
    sums[j] = {origin[j], labels.weight, first[j], second[j]};
  }
  return sums;
}

[[noreturn]] void refuse_feature(const TrainingSet& set, std::size_t column) {
  set.for_each_piece([&](std::size_t first_row, const Examples& piece) {
    if (const std::optional<Entry> entry = find_non_finite(piece.features)) {
      refuse_entry(set.name(),
                   {first_row + entry->row, set.given_column(entry->column), entry->value});
    }
  });
  fail<InputError>("the squares of feature {} of {} overflow or underflow; scale it nearer to 1",
                   set.given_column(column) + 1, set.name());
}

}  // namespace

Moments moments_of(const TrainingSet& set) {
  Sums labels;
  const std::vector<Sums> sums =
      set.features().shape().sparse ? sparse_sums(set, labels) : dense_sums(set, labels);
  Moments moments{{}, {}, labels.origin + (labels.first / labels.weight)};
  if (!std::isfinite(labels.second + (moments.mean_label * moments.mean_label))) {
    fail<InputError>("the squares of the labels of {} overflow; scale them down", set.name());
  }
  if (labels.underflows()) {
    fail<InputError>("the squares of the labels of {} underflow; scale them up", set.name());
  }
  for (const Sums& column : sums) {
    const double offset = column.first / column.weight;
    const double mean = column.origin + offset;
    if (column.underflows() || !std::isfinite(column.second + (mean * mean))) {
      refuse_feature(set, moments.mean.size());
    }
    const double variance = (column.second / column.weight) - (offset * offset);
    moments.mean.push_back(mean);
    // What varies only in its last bits is a constant with rounding errors.
    moments.variance.push_back(variance > 1e-30 * mean * mean ? variance : 0);
  }
  return moments;
}

}  // namespace firstk
