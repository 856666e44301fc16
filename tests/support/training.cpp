#include "tests/support/training.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "firstk/model.h"
#include "tests/support/products.h"

namespace firstk::test {
namespace {

using Real = long double;

Real row_loss(Loss loss, const std::vector<Real>& z, Real label, std::vector<Real>& slopes) {
  const Real sign = label > 0 ? 1 : -1;
  if (loss == Loss::squared) {
    slopes = {z[0] - label};
    return slopes[0] * slopes[0] / 2;
  }
  if (loss == Loss::logistic) {
    slopes = {-sign / (1 + std::exp(sign * z[0]))};
    return std::log(1 + std::exp(-sign * z[0]));
  }
  if (loss == Loss::squared_hinge) {
    const Real shortfall = std::max<Real>(0, 1 - (sign * z[0]));
    slopes = {-2 * sign * shortfall};
    return shortfall * shortfall;
  }
  Real total = 0;
  for (const Real score : z) total += std::exp(score);
  slopes.clear();
  for (const Real score : z) slopes.push_back((std::exp(score) / total) - (slopes.size() == label));
  return std::log(total) - z[static_cast<std::size_t>(label)];
}

std::vector<double> parameters_of(const Model& model) {
  std::vector<double> parameters;
  for (Eigen::Index k = 0; k < model.weights.rows(); ++k) {
    for (const double weight : model.weights.row(k)) parameters.push_back(weight);
    parameters.push_back(model.intercept(k));
  }
  return parameters;
}

}  // namespace

LabelledData random_data(const Shape& shape, Loss loss, Random& random, bool weighted) {
  std::vector<double> scores(shape.rows);
  const Block features = make_block(shape, [&](std::size_t row, std::size_t column) {
    if (shape.sparse && random.below(3) != 0) return 0.0;
    const double standard = random.gaussian();
    if (column < 3) scores[row] += standard;
    return (standard + static_cast<double>(column % 3)) * std::pow(3, column % 4);
  });
  LabelledData data;
  data.name = "random";
  data.features = source_of(features);
  for (const double score : scores) {
    const double noisy = score + random.gaussian();
    const double top = loss == Loss::softmax ? 2 : 1;
    data.labels.values.push_back(loss == Loss::squared ? noisy + 7
                                                       : std::clamp(std::ceil(noisy), 0.0, top));
    if (weighted) data.weights.push_back(static_cast<double>(random.below(4)));
  }
  return data;
}

ReferenceLoss::ReferenceLoss(const LabelledData& data, Loss loss)
    : data_(data), loss_(loss), entries_(entries_of(data.features->read_all())) {}

ReferenceLoss::Sum ReferenceLoss::sum(std::span<const double> parameters,
                                      std::span<const std::size_t> rows) const {
  const std::size_t cols = data_.features->shape().cols;
  Real value = 0;
  Real total_weight = 0;
  std::vector<Real> gradient(parameters.size());
  std::vector<Real> slopes;
  for (const std::size_t row : rows) {
    const auto x = [&](std::size_t i) {
      return i % (cols + 1) == cols ? 1 : entries_[(row * cols) + (i % (cols + 1))];
    };
    std::vector<Real> z(parameters.size() / (cols + 1));
    for (std::size_t i = 0; i < parameters.size(); ++i) z[i / (cols + 1)] += parameters[i] * x(i);
    const Real weight = data_.weights.empty() ? 1 : data_.weights[row];
    total_weight += weight;
    value += weight * row_loss(loss_, z, data_.labels.values[row], slopes);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      gradient[i] += weight * slopes[i / (cols + 1)] * x(i);
    }
  }
  return {static_cast<double>(value),
          {gradient.begin(), gradient.end()},
          static_cast<double>(total_weight)};
}

ReferenceLoss::Sum ReferenceLoss::mean(std::span<const double> parameters) const {
  std::vector<std::size_t> rows(data_.labels.values.size());
  std::iota(rows.begin(), rows.end(), 0);
  Sum mean = sum(parameters, rows);
  mean.value /= mean.weight;
  for (double& entry : mean.gradient) entry /= mean.weight;
  return mean;
}

double ReferenceLoss::objective(const Model& model) const {
  return mean(parameters_of(model)).value + (model.l2 / 2 * model.weights.squaredNorm()) +
         (model.l1 * model.weights.cwiseAbs().sum());
}

double ReferenceLoss::steepest_slope(const Model& model, bool intercept) const {
  const std::vector<double> parameters = parameters_of(model);
  const std::vector<double> gradient = mean(parameters).gradient;
  const auto width = static_cast<std::size_t>(model.weights.cols() + 1);
  double steepest = 0;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const double w = parameters[i];
    double slope = std::abs(gradient[i] + (model.l2 * w) + std::copysign(model.l1, w));
    if (w == 0) slope = std::abs(gradient[i]) - model.l1;
    if (i % width == width - 1) slope = intercept ? std::abs(gradient[i]) : std::abs(w);
    steepest = std::max(steepest, slope);
  }
  return steepest;
}

}  // namespace firstk::test
