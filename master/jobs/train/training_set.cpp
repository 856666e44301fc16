#include "master/jobs/train/training_set.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/base/fail.h"
#include "lib/base/fingerprint.h"
#include "lib/base/input_watch.h"
#include "master/jobs/matmul/suspect.h"

namespace firstk {
namespace {

Bytes gather_numbers(const Bytes& numbers, std::span<const std::size_t> rows) {
  if (numbers.size() == 0) return {};
  std::vector<double> chosen(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) chosen[i] = numbers.as<double>()[rows[i]];
  return Bytes::adopt(std::move(chosen));
}

std::uint32_t checksum_of_row(const Block& dense, std::size_t row) {
  const std::size_t size = dense.cols * size_of(dense.element);
  return static_cast<std::uint32_t>(fingerprint(dense.values.view().subspan(row * size, size)));
}

Source as_floating(const Source& features, Loss loss) {
  const bool single = features->shape().element == Element::float32 && loss != Loss::custom;
  return converted(features, single ? Element::float32 : Element::float64, true);
}

}  // namespace

TrainingSet::TrainingSet(const LabelledData& data, EncodedLabels labels)
    : name_(data.name),
      loss_(labels.loss),
      outputs_(labels.outputs()),
      classes_(std::move(labels.classes)),
      features_(as_floating(data.features, loss_)),
      given_cols_(cols()),
      labels_(std::move(labels.values).into_bytes()),
      weights_(SpoolVector<double>(data.weights).into_bytes()),
      total_weight_(data.weights.empty()
                        ? static_cast<double>(rows())
                        : std::accumulate(data.weights.begin(), data.weights.end(), 0.0)) {
  if (total_weight_ <= 0 || !std::isfinite(total_weight_)) {
    fail<InputError>("the row weights of {} add up to {}; they need a finite sum above 0", name_,
                     total_weight_);
  }
  if (given_cols_ >= max_dimension) {
    fail<InputError>("{} has {} features, and there must be fewer than {}", name_, given_cols_,
                     max_dimension);
  }
  if (features_->shape().sparse && loss_ != Loss::custom) drop_unused_columns();
  // Reading makes a file known to the InputWatch.
  std::ignore = features_->read({0, 0});
  if (!features_->shape().sparse && has_mapped_inputs())
    checksums_ = SpoolVector<std::uint32_t>(rows());
}

void TrainingSet::require_unchanged() const {
  if (has_changed_) refuse_changed(name_);
}

void TrainingSet::for_each_piece(
    const std::function<void(std::size_t first_row, const Examples&)>& visit) const {
  features_->for_each_piece([&](std::size_t first_row, const Block& piece) {
    const RowRange range{first_row, first_row + piece.rows};
    // The first pass takes the checksums, while it has the rows in the cache.
    for (; noted_ < std::min(range.end, checksums_.size()); ++noted_) {
      checksums_[noted_] = checksum_of_row(piece, noted_ - first_row);
    }
    visit(first_row, {piece, Examples::slice_numbers(labels_, range),
                      Examples::slice_numbers(weights_, range)});
  });
}

Examples TrainingSet::gather(std::span<const std::size_t> rows, BufferPool& pool) const {
  Block features = features_->gather(rows, pool);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < noted_ && checksum_of_row(features, i) != checksums_[rows[i]])
      has_changed_ = true;
  }
  return {std::move(features), gather_numbers(labels_, rows), gather_numbers(weights_, rows)};
}

// Hashed features leave most columns empty, and each would cost every round and every solver step.
void TrainingSet::drop_unused_columns() {
  std::vector<bool> used(given_cols_);
  features_->for_each_piece([&](std::size_t /*first_row*/, const Block& piece) {
    for (const std::uint32_t column : piece.columns.as<std::uint32_t>()) used[column] = true;
  });
  if (2 * static_cast<std::size_t>(std::count(used.begin(), used.end(), true)) >= given_cols_)
    return;
  for (std::size_t column = 0; column < given_cols_; ++column) {
    if (used[column]) kept_.push_back(static_cast<std::uint32_t>(column));
  }
  features_ = with_only_columns(features_, kept_);
}

}  // namespace firstk
