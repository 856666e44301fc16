#include "lib/model/tweedie_losses.h"

#include <algorithm>
#include <cmath>

#include "lib/model/many_rows.h"

// Half the Tweedie deviance of the power p, at the mean μ = exp(z). Its slope in z is
// μ^(2−p) − y·μ^(1−p). With d = z − log(y), the loss of a positive label is
//   y^(2−p) · (G(2−p) − G(1−p)),   where G(a) = (exp(a·d) − 1) / a, and G(0) = d.
// This form keeps its digits where μ is near a large y. Poisson has p = 1, and Gamma p = 2.

namespace firstk {
namespace {

double growth(double rate, double d) { return rate == 0 ? d : std::expm1(rate * d) / rate; }

double power_of(double label, double exponent) {
  return exponent == 1 ? label : std::pow(label, exponent);
}

double tweedie_value(const LossFunction& loss, double label, std::span<double> scores) {
  const double high = 2 - loss.power.value_or(1);
  const double low = high - 1;
  double& score = scores[0];
  if (label <= 0) {
    const double first = std::exp(high * score);
    const double second = label == 0 ? 0 : label * std::exp(low * score);
    score = first - second;
    return (first / high) - (label == 0 ? 0 : second / low);
  }
  const double d = score - std::log(label);
  const double scale = power_of(label, high);
  const double first = growth(high, d);
  const double second = growth(low, d);
  score = scale * ((high * first) - (low * second));
  // In this order, std::max keeps a NaN.
  return std::max(scale * (first - second), 0.0);
}

void tweedie_curvature(const LossFunction& loss, double label, std::span<double> scores,
                       std::span<const double> direction) {
  const double p = loss.power.value_or(1);
  double curvature = std::exp((2 - p) * scores[0]);
  if (p > 1 && p <= 2) {
    curvature *= 2 - p;
    if (label > 0) curvature += (p - 1) * label * std::exp((1 - p) * scores[0]);
  }
  scores[0] = curvature * direction[0];
}

double poisson_curvature(double label, double slope) { return label + slope; }

constexpr LossFunction of_power(Loss loss, std::string_view name, double power) {
  return {.loss = loss,
          .name = name,
          .label = LossFunction::Label::number,
          .value_of = tweedie_value,
          .curvature_of = tweedie_curvature,
          .curvature_at_zero = 1,
          .curvature_fades = true,
          .of_many_rows = loss == Loss::poisson ? poisson_rows : nullptr,
          .curvature_by_slope = loss == Loss::poisson ? poisson_curvature : nullptr,
          .power = power,
          .has_dispersion = loss != Loss::poisson};
}

}  // namespace

constexpr LossFunction poisson_loss = of_power(Loss::poisson, "poisson", 1);
constexpr LossFunction gamma_loss = of_power(Loss::gamma, "gamma", 2);
constexpr LossFunction tweedie_loss = of_power(Loss::tweedie, "tweedie", 1.5);

}  // namespace firstk
