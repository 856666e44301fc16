#include "lib/optimize/hessian_factor.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "lib/matrix/vector_kernels.h"

namespace firstk {
namespace {

// A pivot of this relative size still has several right digits after a gradient code's decoding.
constexpr double least_clear_part = 1e-6;
// Each refinement gains about ten digits.
constexpr int most_refinements = 5;

// The squared relative error of a sum of this many terms, with a margin.
double squared_rounding(std::size_t terms) {
  const double error =
      (8 + (2 * std::sqrt(static_cast<double>(terms)))) * std::numeric_limits<double>::epsilon();
  return error * error;
}

/// Those of `wanted` that are already taken, and as many others as keep the total within `most`.
Indices within_room(const Indices& wanted, const Indices& taken, std::size_t most) {
  std::size_t room = most - taken.size();
  Indices chosen;
  for (const std::size_t j : wanted) {
    const bool is_new = std::ranges::find(taken, j) == taken.end();
    if (is_new && room == 0) continue;
    if (is_new) --room;
    chosen.push_back(j);
  }
  return chosen;
}

}  // namespace

HessianFactor::HessianFactor(Vectors hessian, std::size_t most_directions, const Measure& measure)
    : hessian_(std::move(hessian)) {
  Vectors refined;
  for (int refinement = 0;; ++refinement) {
    const Vectors& gram = refinement == 0 ? hessian_ : refined;
    Vector ratios = signal_to_noise(gram);
    cholesky_ = Cholesky(gram, ratios, least_clear_part);
    for (const std::size_t pivot : cholesky_.pivots()) ratios[pivot] = -1;
    Indices unclear;
    flat_.clear();
    for (std::size_t j = 0; j < ratios.size(); ++j) {
      if (ratios[j] >= 0) (ratios[j] == 0 ? flat_ : unclear).push_back(j);
    }
    complete_ = unclear.empty();
    const Indices affordable = within_room(unclear, replaced_, most_directions);
    if (affordable.empty() || refinement == most_refinements) return;
    replace(affordable, gram);
    section_ = measure(directions_);
    refined = gram_in_basis();
  }
}

Vector HessianFactor::signal_to_noise(const Vectors& gram) const {
  Vector ratios(gram.size(), 1 / squared_rounding(gram.size()));
  for (std::size_t i = 0; i < replaced_.size(); ++i) {
    ratios[replaced_[i]] = section_.curvatures[i][i] / noise_of(directions_[i]);
  }
  for (std::size_t j = 0; j < gram.size(); ++j) {
    if (!(ratios[j] > 1) || !std::isnormal(gram[j][j])) ratios[j] = 0;
  }
  return ratios;
}

double HessianFactor::noise_of(const Vector& direction) const {
  double sum = 0;
  for (std::size_t j = 0; j < direction.size(); ++j) {
    sum += direction[j] * hessian_[j][j] * direction[j];
  }
  return squared_rounding(direction.size()) * sum;
}

void HessianFactor::replace(const Indices& unclear, const Vectors& gram) {
  for (const std::size_t j : unclear) {
    // Only pivots enter the combination, and this loop replaces none of those.
    Vector rest = basis_vector(j);
    add_scaled(-1, solve(cholesky_.forward(gram[j])), rest);
    const auto place =
        static_cast<std::size_t>(std::ranges::find(replaced_, j) - replaced_.begin());
    if (place == replaced_.size()) {
      replaced_.push_back(j);
      directions_.emplace_back();
    }
    directions_[place] = std::move(rest);
  }
}

Vectors HessianFactor::gram_in_basis() const {
  Vectors gram = hessian_;
  for (std::size_t i = 0; i < replaced_.size(); ++i) {
    Vector column = section_.products[i];
    for (std::size_t k = 0; k < replaced_.size(); ++k) {
      column[replaced_[k]] = section_.curvatures[i][k];
    }
    for (std::size_t j = 0; j < gram.size(); ++j) gram[j][replaced_[i]] = column[j];
    gram[replaced_[i]] = std::move(column);
  }
  return gram;
}

Vector HessianFactor::basis_vector(std::size_t j) const {
  return combine(spread_to({1}, {j}, hessian_.size()));
}

Vector HessianFactor::combine(Vector coefficients) const {
  Vector of_replaced(replaced_.size());
  for (std::size_t i = 0; i < replaced_.size(); ++i) {
    of_replaced[i] = std::exchange(coefficients[replaced_[i]], 0);
  }
  for (std::size_t i = 0; i < replaced_.size(); ++i) {
    if (of_replaced[i] != 0) add_scaled(of_replaced[i], directions_[i], coefficients);
  }
  return coefficients;
}

Vector HessianFactor::whiten(Vector gradient, const Vector& slopes) const {
  for (std::size_t i = 0; i < replaced_.size(); ++i) gradient[replaced_[i]] = slopes[i];
  return cholesky_.forward(gradient);
}

Vector HessianFactor::solve(Vector q) const { return combine(cholesky_.backward(std::move(q))); }

Vectors HessianFactor::columns() const {
  Vectors factor(hessian_.size());
  Vector along_directions(replaced_.size());
  for (std::size_t j = 0; j < factor.size(); ++j) {
    for (std::size_t i = 0; i < replaced_.size(); ++i)
      along_directions[i] = section_.products[i][j];
    factor[j] = whiten(hessian_[j], along_directions);
  }
  return factor;
}

Vectors HessianFactor::null_space() const {
  Vectors basis;
  for (const std::size_t flat : flat_) {
    Vector& direction = basis.emplace_back(basis_vector(flat));
    // In a feature of tiny scale, a mere rounding error can be a large entry.
    const double noise = noise_of(direction) / static_cast<double>(direction.size());
    for (std::size_t j = 0; j < direction.size(); ++j) {
      if (j != flat && direction[j] * hessian_[j][j] * direction[j] < noise) direction[j] = 0;
    }
  }
  return basis;
}

}  // namespace firstk
