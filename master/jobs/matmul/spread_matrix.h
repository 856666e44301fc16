#pragma once

#include "master/input/spread_input.h"
#include "master/jobs/matmul/factor.h"

namespace firstk {

/// The features of an input that the workers have read, or their transpose, as a factor. Nobody may
/// read its rows: the workers load the panels, and the master learns what it needs by passes.
/// Those throw InputError, and must not be made under the session's lock.
class SpreadMatrix final : public RowSource {
 public:
  /// The input must outlive it.
  SpreadMatrix(SpreadInput& input, bool is_transposed);

  [[nodiscard]] SpreadInput& input() const { return input_; }
  [[nodiscard]] bool is_transposed() const { return is_transposed_; }
  [[nodiscard]] const std::vector<double>& row_norms() const { return norms_; }
  /// As the input has its rows, whether or not this is the transpose.
  [[nodiscard]] std::size_t entries_before_input_row(std::size_t row) const {
    return offsets_.empty() ? row * input_.shape().cols : offsets_[row];
  }

  /// this · x, and weightsᵀ · this.
  [[nodiscard]] std::vector<double> right(std::vector<double> x, ProbeArithmetic arithmetic) const;
  [[nodiscard]] std::vector<double> left(std::vector<double> weights,
                                         ProbeArithmetic arithmetic) const;

  [[nodiscard]] Block read(RowRange rows) const override;
  [[nodiscard]] Source transposed() const override;
  /// Of a sparse transpose, it is an estimate for all but the last row.
  [[nodiscard]] std::size_t entries_before(std::size_t row) const override;

 private:
  [[nodiscard]] std::vector<double> sum_input_rows(std::span<const double> weights,
                                                   ProbeArithmetic arithmetic) const;

  SpreadInput& input_;
  bool is_transposed_;
  std::vector<double> norms_;
  /// Of a sparse input.
  std::vector<std::size_t> offsets_;
};

Factor spread_factor(SpreadInput& input, bool is_transposed);

}  // namespace firstk
