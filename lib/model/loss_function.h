#pragma once

#include <span>
#include <string_view>

#include "firstk/loss.h"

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
  /// Returns one row's loss, which is convex and never negative, and replaces its scores by the
  /// loss's derivatives in them.
  double (*value_and_slopes)(double label, std::span<double> scores);
  /// Replaces the scores by the loss's Hessian in them, times `direction`.
  void (*curvature_times)(double label, std::span<double> scores,
                          std::span<const double> direction);
  /// The largest second derivative at scores of zero, times the number of scores.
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

  [[nodiscard]] bool has_classes() const { return label != Label::number; }
  [[nodiscard]] bool scores_each_class() const { return label == Label::class_index; }
};

}  // namespace firstk
