#include "lib/model/formulation.h"

#include "lib/matrix/vector_kernels.h"

namespace firstk {

std::vector<double> Basis::parameters_at(std::span<const double> x) const {
  std::vector<double> parameters = zeros(x.size());
  std::ranges::copy(x, parameters.begin());
  const std::size_t size = scale.size();
  for (std::size_t first = 0; !identity && first < x.size(); first += size + 1) {
    const std::span<double> weights = std::span(parameters).subspan(first, size);
    for (std::size_t j = factor.empty() ? 0 : size; j-- > 0;) {
      weights[j] /= factor_row(j)[j];
      add_scaled(-weights[j], factor_row(j).first(j), weights);
    }
    for (std::size_t j = 0; j < size; ++j) weights[j] *= scale[j];
    parameters[first + size] = (intercept_scale * x[first + size]) - dot(mean, weights);
  }
  return parameters;
}

std::vector<double> Basis::coordinates_of(std::span<const double> parameters) const {
  std::vector<double> x(parameters.begin(), parameters.end());
  const std::size_t size = scale.size();
  for (std::size_t first = 0; !identity && first < x.size(); first += size + 1) {
    const std::span<double> weights = std::span(x).subspan(first, size);
    double& intercept = x[first + size];
    intercept = intercept_scale > 0 ? (intercept + dot(mean, weights)) / intercept_scale : 0;
    for (std::size_t j = 0; j < size; ++j) {
      weights[j] = scale[j] > 0 ? weights[j] / scale[j] : 0;
      if (factor.empty()) continue;
      add_scaled(weights[j], factor_row(j).first(j), weights);
      weights[j] *= factor_row(j)[j];
    }
  }
  return x;
}

void Basis::pull_back(std::span<double> gradient) const {
  const std::size_t size = scale.size();
  for (std::size_t first = 0; !identity && first < gradient.size(); first += size + 1) {
    const std::span<double> weights = gradient.subspan(first, size);
    double& intercept = gradient[first + size];
    for (std::size_t j = 0; j < size; ++j) {
      weights[j] = scale[j] * (weights[j] - (mean[j] * intercept));
    }
    for (std::size_t j = 0; !factor.empty() && j < size; ++j) {
      weights[j] = (weights[j] - dot(factor_row(j).first(j), weights)) / factor_row(j)[j];
    }
    intercept *= intercept_scale;
  }
}

double Ridge::add(std::span<const double> parameters, std::span<double> gradient,
                  double share) const {
  const std::size_t width = parameters.size() / outputs;
  double squares = 0;
  for (std::size_t first = 0; l2 > 0 && first < parameters.size(); first += width) {
    const std::span<const double> penalised =
        parameters.subspan(first, width - (intercepts ? 1 : 0));
    add_scaled(share * l2, penalised, gradient.subspan(first));
    squares += dot(penalised, penalised);
  }
  return share * l2 / 2 * squares;
}

bool Formulation::suits(std::size_t size) const {
  if (size == 0 || ridge.outputs == 0 || size % ridge.outputs != 0) return false;
  if (!l1.empty() && l1.size() != size) return false;
  const std::size_t features = (size / ridge.outputs) - 1;
  return basis.identity || (basis.mean.size() == features && basis.scale.size() == features &&
                            (basis.factor.empty() || basis.factor.size() == features * features));
}

}  // namespace firstk
