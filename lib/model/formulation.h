#pragma once

#include <cstdint>
#include <span>
#include <tuple>
#include <vector>

namespace firstk {

/// Maps a solver's coordinates x to a linear model's parameters. For each output, with S diagonal
/// and L triangular:
///   weights = S · L⁻ᵀ · x,   intercept = s · x_last − meanᵀ · weights.
struct Basis {
  bool identity = true;
  /// Zeros without an intercept.
  std::vector<double> mean;
  /// The diagonal of S.
  std::vector<double> scale;
  double intercept_scale = 0;
  /// L, row-major. Empty for the identity.
  std::vector<double> factor;

  [[nodiscard]] std::vector<double> parameters_at(std::span<const double> x) const;

  /// The inverse. A weight whose scale is 0 gets lost.
  [[nodiscard]] std::vector<double> coordinates_of(std::span<const double> parameters) const;

  /// Turns a gradient in the parameters into one in x, in place.
  void pull_back(std::span<double> gradient) const;

  [[nodiscard]] std::span<const double> factor_row(std::size_t j) const {
    return std::span(factor).subspan(j * scale.size(), j + 1);
  }

  static auto fields(auto& m) {
    return std::tie(m.identity, m.mean, m.scale, m.intercept_scale, m.factor);
  }
};

/// (l2/2)·‖weights‖², for parameters with a row for each output.
struct Ridge {
  double l2 = 0;
  std::uint64_t outputs = 1;
  /// Whether each row ends with an intercept, which is not penalised.
  bool intercepts = true;

  /// Adds `share` of the penalty's gradient, and returns that share of the penalty.
  double add(std::span<const double> parameters, std::span<double> gradient,
             double share = 1) const;

  static auto fields(auto& m) { return std::tie(m.l2, m.outputs, m.intercepts); }
};

/// All of an objective but the loss, for workers that run an optimiser themselves.
struct Formulation {
  Basis basis;
  Ridge ridge;
  /// The L1 penalty of each coordinate. Empty where there is none.
  std::vector<double> l1;

  /// Whether the sizes agree with an x of this size. For one that comes from outside the process.
  [[nodiscard]] bool suits(std::size_t size) const;

  static auto fields(auto& m) { return std::tie(m.basis, m.ridge, m.l1); }
};

}  // namespace firstk
