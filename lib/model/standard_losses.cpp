#include "lib/model/standard_losses.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "lib/model/loss.h"
#include "lib/model/many_rows.h"

namespace firstk {
namespace {

double squared_value(const LossFunction& /*loss*/, double label, std::span<double> scores) {
  scores[0] -= label;
  return scores[0] * scores[0] / 2;
}

void squared_curvature(const LossFunction& /*loss*/, double /*label*/, std::span<double> scores,
                       std::span<const double> direction) {
  scores[0] = direction[0];
}

double logistic_value(const LossFunction& /*loss*/, double label, std::span<double> scores) {
  double& score = scores[0];
  const double margin = label * score;
  const double small = std::exp(-std::abs(margin));
  const double sum = 1 + small;
  const double inverse = 1 / sum;
  score = -label * (margin > 0 ? small : 1) * inverse;
  // log1p(small), but faster: the second term makes up for the rounding of the sum.
  return std::log(sum) + ((small - (sum - 1)) * inverse) + std::max(-margin, 0.0);
}

void logistic_curvature(const LossFunction& /*loss*/, double /*label*/, std::span<double> scores,
                        std::span<const double> direction) {
  scores[0] = sigmoid(scores[0]) * sigmoid(-scores[0]) * direction[0];
}

double softmax_value(const LossFunction& /*loss*/, double label, std::span<double> scores) {
  const std::size_t own = class_of(label, scores.size());
  const double own_score = scores[own];
  const double loss = softmax(scores) - own_score;
  scores[own] -= 1;
  return loss;
}

void softmax_curvature(const LossFunction& /*loss*/, double /*label*/, std::span<double> scores,
                       std::span<const double> direction) {
  softmax(scores);
  const double mean = std::inner_product(scores.begin(), scores.end(), direction.begin(), 0.0);
  for (std::size_t k = 0; k < scores.size(); ++k) scores[k] *= direction[k] - mean;
}

double hinge_value(const LossFunction& /*loss*/, double label, std::span<double> scores) {
  // In this order, std::max keeps a NaN.
  const double shortfall = std::max(1 - (label * scores[0]), 0.0);
  scores[0] = -2 * label * shortfall;
  return shortfall * shortfall;
}

void hinge_curvature(const LossFunction& /*loss*/, double label, std::span<double> scores,
                     std::span<const double> direction) {
  scores[0] = (label * scores[0] < 1 ? 2 : 0) * direction[0];
}

}  // namespace

constexpr LossFunction squared_loss{.loss = Loss::squared,
                                    .name = "squared",
                                    .label = LossFunction::Label::number,
                                    .value_of = squared_value,
                                    .curvature_of = squared_curvature,
                                    .curvature_at_zero = 1,
                                    .is_quadratic = true,
                                    .liblinear_solver = "L2R_L2LOSS_SVR",
                                    .has_dispersion = true};

constexpr LossFunction logistic_loss{.loss = Loss::logistic,
                                     .name = "logistic",
                                     .label = LossFunction::Label::sign,
                                     .value_of = logistic_value,
                                     .curvature_of = logistic_curvature,
                                     .curvature_at_zero = 0.25,
                                     .curvature_fades = true,
                                     .gives_probabilities = true,
                                     .liblinear_solver = "L2R_LR",
                                     .of_many_rows = logistic_rows,
                                     .curvature_by_slope = [](double label, double slope) {
                                       return -label * slope * (1 + (label * slope));
                                     }};

constexpr LossFunction softmax_loss{.loss = Loss::softmax,
                                    .name = "softmax",
                                    .label = LossFunction::Label::class_index,
                                    .value_of = softmax_value,
                                    .curvature_of = softmax_curvature,
                                    .curvature_at_zero = 1,
                                    .curvature_fades = true,
                                    .gives_probabilities = true,
                                    .liblinear_solver = "L2R_LR"};

constexpr LossFunction squared_hinge_loss{.loss = Loss::squared_hinge,
                                          .name = "squared-hinge",
                                          .label = LossFunction::Label::sign,
                                          .value_of = hinge_value,
                                          .curvature_of = hinge_curvature,
                                          .curvature_at_zero = 2,
                                          .liblinear_solver = "L2R_L2LOSS_SVC"};

}  // namespace firstk
