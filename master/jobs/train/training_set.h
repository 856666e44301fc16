#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lib/model/classes.h"
#include "lib/model/row_sums.h"
#include "master/jobs/checkpoint/checkpoint.h"
#include "master/jobs/train/chunks.h"

namespace firstk {

/// The rows of a fit, wherever they are: on the master in a LocalSet, or on the workers in a
/// SpreadSet. Each virtual method but the last is a pass over the rows, and may throw InputError.
class TrainingSet {
 public:
  TrainingSet(const TrainingSet&) = delete;
  TrainingSet& operator=(const TrainingSet&) = delete;
  virtual ~TrainingSet() = default;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const DataLayout& layout() const { return layout_; }
  [[nodiscard]] Loss loss() const { return loss_.loss; }
  [[nodiscard]] const LossFunction& loss_function() const { return loss_; }
  [[nodiscard]] const std::vector<std::string>& classes() const { return classes_; }
  [[nodiscard]] std::size_t outputs() const { return outputs_; }

  /// As the workers get the rows.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::size_t entries() const { return entries_; }
  [[nodiscard]] std::size_t rows() const { return shape_.rows; }
  /// Where most features of sparse data never occur, only the others are kept.
  [[nodiscard]] std::size_t cols() const { return shape_.cols; }
  [[nodiscard]] std::size_t given_cols() const { return given_cols_; }
  [[nodiscard]] std::size_t given_column(std::size_t column) const {
    return cols() == given_cols_ ? column : kept_[column];
  }
  [[nodiscard]] double total_weight() const { return total_weight_; }

  [[nodiscard]] virtual MomentSums moment_sums() const = 0;
  /// Returns only where all features are finite.
  virtual void refuse_non_finite() const {}
  /// Of so many random rows, or of all.
  [[nodiscard]] virtual CrossProducts cross_products(const Basis& basis,
                                                     std::size_t count) const = 0;
  [[nodiscard]] virtual double longest_row(const Basis& basis) const = 0;
  /// The set must outlive the result.
  [[nodiscard]] virtual std::unique_ptr<Chunks> cut(const Chunks::Request& request) const = 0;
  /// What tells these rows from any others.
  [[nodiscard]] virtual JobFacts describe() const = 0;

  /// Throws InputError if some rows have been found to differ from their first reading.
  virtual void require_unchanged() const {}

 protected:
  struct Given {
    std::string name;
    DataLayout layout;
    Shape shape;
    std::size_t entries = 0;
    double total_weight = 0;
    bool has_offsets = false;
    /// A Python function takes the rows as they are.
    bool is_for_function = false;
  };

  /// Throws InputError.
  TrainingSet(Given given, const EncodedLabels& labels);

  [[nodiscard]] bool may_drop_columns() const { return shape_.sparse && loss() != Loss::custom; }
  [[nodiscard]] bool keeps_all_columns_for(std::size_t used) const {
    return 2 * used >= given_cols_;
  }
  /// Returns the columns that it keeps. They count only if `cols` is then below `given_cols`.
  const std::vector<std::uint32_t>& drop_unused_columns(const std::vector<bool>& used);

 private:
  std::string name_;
  DataLayout layout_;
  LossFunction loss_;
  std::size_t outputs_;
  std::vector<std::string> classes_;
  Shape shape_;
  std::size_t entries_;
  std::size_t given_cols_;
  std::vector<std::uint32_t> kept_;
  double total_weight_;
};

}  // namespace firstk
