#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "firstk/loss.h"
#include "lib/base/label_range.h"

namespace firstk {

/// All that the library knows of a loss. The table in loss.cpp has one for each.
struct LossFunction {
  enum class Label : std::uint8_t {
    number,
    sign,         ///< There are two classes, and the label is ±1.
    class_index,  ///< Each class has a score, and adding the same to all scores changes nothing.
  };

  Loss loss;
  /// As the command line and the model file have it.
  std::string_view name;
  Label label;
  /// See `value_and_slopes` and `curvature_times`.
  double (*value_of)(const LossFunction&, double label, std::span<double> scores);
  void (*curvature_of)(const LossFunction&, double label, std::span<double> scores,
                       std::span<const double> direction);
  /// The largest second derivative at scores of zero, times the number of scores. Under a log
  /// link, it is that for a label of 1.
  double curvature_at_zero;

  /// Whether it is ½(z − y)², which one step of Newton's method minimises.
  bool is_quadratic = false;
  /// Whether a row can have a slope and next to no curvature.
  bool curvature_fades = false;
  /// Whether it is −log of the label's probability. Classes that can be separated then have no
  /// optimum without a penalty.
  bool gives_probabilities = false;
  /// The solver_type under which LIBLINEAR predicts the same. Empty where there is none.
  std::string_view liblinear_solver;
  /// Optional, for a loss with one score: `value_and_slopes` for each of the scores, in vector
  /// instructions. It may round differently.
  void (*of_many_rows)(std::span<const double> labels, std::span<double> scores,
                       std::span<double> values) = nullptr;
  /// Optional, beside `of_many_rows`: the curvature of a row that has this slope. It may lack a
  /// 1e-15th of the slope.
  double (*curvature_by_slope)(double label, double slope) = nullptr;
  /// Set under a log link, where the label's mean is exp(z), and its variance grows with this power
  /// of the mean.
  std::optional<double> power;
  /// Whether it is −log of a likelihood whose variance has a factor that the data must supply.
  bool has_dispersion = false;

  /// Returns one row's loss, which is never negative, and replaces its scores by the loss's
  /// derivatives in them. It is convex, but for a power below 1 or above 2.
  [[nodiscard]] double value_and_slopes(double y, std::span<double> scores) const {
    return value_of(*this, y, scores);
  }
  /// Replaces the scores by the loss's Hessian in them, times `direction`. A loss that is not
  /// convex gives the Hessian's expected value.
  void curvature_times(double y, std::span<double> scores,
                       std::span<const double> direction) const {
    curvature_of(*this, y, scores, direction);
  }

  [[nodiscard]] bool has_log_link() const { return power.has_value(); }
  [[nodiscard]] bool is_likelihood() const {
    return gives_probabilities || has_log_link() || has_dispersion;
  }
  [[nodiscard]] LabelRange label_range() const {
    if (!power || *power <= 0) return LabelRange::any;
    return *power < 2 ? LabelRange::not_negative : LabelRange::positive;
  }
  [[nodiscard]] bool has_classes() const { return label != Label::number; }
  [[nodiscard]] bool scores_each_class() const { return label == Label::class_index; }
};

}  // namespace firstk
