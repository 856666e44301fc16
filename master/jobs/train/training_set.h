#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "lib/io/labelled_data.h"
#include "lib/matrix/convert.h"
#include "lib/model/classes.h"
#include "lib/model/examples.h"

namespace firstk {

/// The rows of a fit, as its workers need them.
class TrainingSet {
 public:
  /// Throws InputError.
  TrainingSet(const LabelledData& data, EncodedLabels labels);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Loss loss() const { return loss_; }
  [[nodiscard]] const LossFunction& loss_function() const { return function_of(loss_); }
  /// The loss's largest second derivative at scores of zero.
  [[nodiscard]] double curvature_at_zero() const {
    return loss_function().curvature_at_zero / static_cast<double>(outputs_);
  }
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  [[nodiscard]] const RowSource& features() const { return *features_; }
  [[nodiscard]] std::size_t rows() const { return features_->shape().rows; }
  /// Where most features of sparse data never occur, only the others are kept.
  [[nodiscard]] std::size_t cols() const { return features_->shape().cols; }
  [[nodiscard]] std::size_t given_cols() const { return given_cols_; }
  [[nodiscard]] std::size_t given_column(std::size_t column) const {
    return cols() == given_cols_ ? column : kept_[column];
  }

  [[nodiscard]] double weight(std::size_t row) const {
    return weights_.size() == 0 ? 1 : weights_.as<double>()[row];
  }
  [[nodiscard]] double total_weight() const { return total_weight_; }

  /// Reads all rows in order, in pieces that fit the processor's cache.
  void for_each_piece(
      const std::function<void(std::size_t first_row, const Examples&)>& visit) const;
  /// Calls `visit(row of doubles, label, weight)` for each.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for_each_piece([&](std::size_t /*first_row*/, const Examples& piece) {
      const Block block = to_element(piece.features, Element::float64);
      for (std::size_t i = 0; i < piece.rows(); ++i) {
        visit(block.row<double>(i), piece.label(i), piece.weight(i));
      }
    });
  }

  [[nodiscard]] Examples gather(std::span<const std::size_t> rows, BufferPool& pool) const;

  /// Throws InputError if `gather` has met a row of a mapped file that is no longer what it was.
  /// A program that has the file mapped too can write to it and leave its size and time unchanged.
  void require_unchanged() const;

 private:
  void drop_unused_columns();

  std::string name_;
  Loss loss_;
  std::size_t outputs_;
  std::vector<std::string> classes_;
  Source features_;
  std::size_t given_cols_;
  std::vector<std::uint32_t> kept_;
  Bytes labels_;
  Bytes weights_;
  double total_weight_;
  /// One for each row, of which the first `noted_` are known. Empty where the rows lie in no file.
  mutable SpoolVector<std::uint32_t> checksums_;
  mutable std::size_t noted_ = 0;
  mutable std::atomic<bool> has_changed_ = false;
};

}  // namespace firstk
