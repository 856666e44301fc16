#include "lib/model/loss.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "lib/base/fail.h"

namespace firstk {
namespace {

constexpr std::array<std::string_view, 5> names{"squared", "logistic", "softmax", "squared-hinge",
                                                "custom"};

double logistic_loss(double label, double& score) {
  const double margin = label * score;
  const double small = std::exp(-std::abs(margin));
  const double sum = 1 + small;
  const double inverse = 1 / sum;
  score = -label * (margin > 0 ? small : 1) * inverse;
  // log1p(small), but faster: the second term makes up for the rounding of the sum.
  return std::log(sum) + ((small - (sum - 1)) * inverse) + std::max(-margin, 0.0);
}

double softmax_loss(double label, std::span<double> scores) {
  const std::size_t own = class_of(label, scores.size());
  const double own_score = scores[own];
  const double loss = softmax(scores) - own_score;
  scores[own] -= 1;
  return loss;
}

}  // namespace

std::string_view name_of(Loss loss) { return names.at(static_cast<std::size_t>(loss)); }

std::optional<Loss> built_in_loss(std::string_view name) {
  const auto* found = std::find(names.begin(), names.end() - 1, name);
  if (found == names.end() - 1) return std::nullopt;
  return static_cast<Loss>(found - names.begin());
}

Loss loss_named(std::string_view name) {
  if (const std::optional<Loss> loss = built_in_loss(name)) return *loss;
  fail<InputError>(
      "there is no loss '{}'; choose one of squared, logistic, softmax and squared-hinge", name);
}

std::size_t class_of(double label, std::size_t classes) {
  // The label comes off the wire, so it must not be trusted as an index.
  return static_cast<std::size_t>(label >= 0 ? std::min<double>(label, classes - 1) : 0);
}

double loss_and_slopes(Loss loss, double label, std::span<double> scores) {
  if (loss == Loss::softmax) return softmax_loss(label, scores);
  double& score = scores[0];
  if (loss == Loss::logistic) return logistic_loss(label, score);
  if (loss == Loss::squared) {
    score -= label;
    return score * score / 2;
  }
  // In this order, std::max keeps a NaN.
  const double shortfall = std::max(1 - (label * score), 0.0);
  score = -2 * label * shortfall;
  return shortfall * shortfall;
}

void curvature_times(Loss loss, double label, std::span<double> scores,
                     std::span<const double> direction) {
  if (loss == Loss::softmax) {
    softmax(scores);
    const double mean = std::inner_product(scores.begin(), scores.end(), direction.begin(), 0.0);
    for (std::size_t k = 0; k < scores.size(); ++k) scores[k] *= direction[k] - mean;
    return;
  }
  double curvature = 1;
  if (loss == Loss::logistic) curvature = sigmoid(scores[0]) * sigmoid(-scores[0]);
  if (loss == Loss::squared_hinge) curvature = label * scores[0] < 1 ? 2 : 0;
  scores[0] = curvature * direction[0];
}

double curvature_at_zero(Loss loss, std::size_t outputs) {
  if (loss == Loss::softmax) return 1 / static_cast<double>(outputs);
  if (loss == Loss::logistic) return 0.25;
  return loss == Loss::squared_hinge ? 2 : 1;
}

double softmax(std::span<double> scores) {
  const double largest = *std::max_element(scores.begin(), scores.end());
  double sum = 0;
  for (double& score : scores) sum += score = std::exp(score - largest);
  for (double& score : scores) score /= sum;
  return largest + std::log(sum);
}

double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

}  // namespace firstk
