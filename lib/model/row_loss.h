#pragma once

#include <array>
#include <span>
#include <vector>

#include "lib/model/examples.h"
#include "lib/model/loss.h"

namespace firstk {

/// A row without weight adds nothing, even where its loss overflows.
inline double weighted(double weight, double number) { return weight == 0 ? 0 : weight * number; }

/// Takes these rows' scores without their offsets. Writes each row's unweighted loss, and replaces
/// its scores by the slopes.
void evaluate_rows(const LossFunction& loss, const Examples& examples, RowRange rows,
                   std::span<double> scores, std::span<double> values);

/// One row's weighted loss, with two derivatives in its scores. The scores are summed in twice the
/// precision of float64, so that features far from zero cost no digits.
class RowLoss {
 public:
  /// The examples have float64 features. They, `loss` and `parameters` must outlive it. See
  /// CurvatureRequest for `is_expected`.
  RowLoss(const LossFunction& loss, const Examples& examples, std::span<const double> parameters,
          std::size_t outputs, bool is_expected);

  /// Returns the loss. The calls below are then about this row. Rows in their order are quickest.
  double evaluate(std::size_t row);

  [[nodiscard]] double slope(std::size_t output) const { return weight_ * slopes_[output]; }
  /// The Hessian's diagonal entry.
  [[nodiscard]] double curvature(std::size_t output) const {
    return loss_.scores_each_class() ? softmax_curvature(output) : share(output);
  }
  /// The Hessian under softmax is the sum over pairs of this times (e_k − e_l)(e_k − e_l)ᵀ.
  /// With one output, it is the curvature.
  [[nodiscard]] double pair_curvature(std::size_t k, std::size_t l) const;

  /// The loss's slope along this change of the scores.
  [[nodiscard]] double slope_along(std::span<const double> change) const;
  /// Takes from a change of the scores what all classes share, so that the Hessian times the change
  /// is `share(k)` times its entry k.
  void centre(std::span<double> change) const;
  [[nodiscard]] double share(std::size_t output) const { return weight_ * shares_[output]; }
  /// Whether a centred change would take over half of a slope away, if the curvature lasted.
  [[nodiscard]] bool is_flattened_by(std::span<const double> change) const;

 private:
  static constexpr std::size_t batch_rows = 64;

  /// For a loss with one score, it fills the batch from this row on.
  void evaluate_batch(std::size_t first);
  [[nodiscard]] double softmax_curvature(std::size_t output) const;
  double evaluate_softmax(Row<double> row, double label);

  const LossFunction& loss_;
  const Examples& examples_;
  std::span<const double> parameters_;
  std::size_t width_;
  bool is_expected_;
  double weight_ = 0;
  /// Under softmax: the label's class, and the likeliest.
  std::size_t own_ = 0;
  std::size_t top_ = 0;
  std::vector<double> slopes_;
  /// The curvature, or under softmax the probabilities.
  std::vector<double> shares_;
  RowRange batch_;
  std::array<double, batch_rows> batch_values_{};
  std::array<double, batch_rows> batch_slopes_{};
  std::array<double, batch_rows> batch_shares_{};
};

}  // namespace firstk
