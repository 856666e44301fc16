#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "lib/matrix/block.h"

namespace firstk {

/// Asks for second derivatives of a built-in loss, summed over rows. With P parameters:
///
///   diagonal  The gradient and the Hessian's diagonal, P numbers each. In the diagonal, each
///             chosen feature is measured from its origin.
///   hessian   The gradient, and for each pair of classes the lower triangle of Σ d·xxᵀ, by rows.
///             Here x is a row's chosen features and then a 1. A loss with one output has one
///             triangle, and d is its curvature; under softmax d is the pair's probabilities'
///             product.
///   section   The operand holds the parameters and then the columns of V. The result is HV, Vᵀg,
///             the lower triangle of VᵀHV, and the number of rows that V's first column flattens.
///
/// The loss itself comes last.
struct CurvatureRequest {
  enum class Kind : std::uint8_t { diagonal, hessian, section, last = section };

  Kind kind = Kind::diagonal;
  /// The chosen features, ascending.
  std::vector<std::uint64_t> features;
  /// For a section.
  std::uint64_t directions = 0;
  /// For a diagonal: one for each chosen feature.
  std::vector<double> origins;
  /// Asks for the curvature that is expected over the labels, which is Fisher's information. For a
  /// loss with a dispersion, half of Pearson's χ² then stands in place of the loss.
  bool is_expected = false;

  /// The rows of the parameters in an operand.
  [[nodiscard]] std::size_t outputs_in(const Shape& operand) const {
    return operand.rows / (1 + directions);
  }
  /// How many numbers the result has, with the loss.
  [[nodiscard]] std::size_t result_size(const Shape& operand) const;
  /// Roughly how many times as long it takes as a gradient, on data like this.
  [[nodiscard]] double cost(const Shape& operand, const Shape& data, std::size_t entries) const;
  /// For a request that comes from outside the process.
  [[nodiscard]] bool suits(const Shape& operand) const;

  static auto fields(auto& m) {
    return std::tie(m.kind, m.features, m.directions, m.origins, m.is_expected);
  }
};

/// The numbers in the lower triangle of a matrix of this size, and so before that row in a larger.
constexpr std::size_t triangle(std::size_t size) { return size * (size + 1) / 2; }

constexpr std::size_t class_pairs(std::size_t outputs) {
  return outputs == 1 ? 1 : triangle(outputs - 1);
}

/// A worker refuses a larger Hessian, or more directions.
inline constexpr std::size_t most_factored_parameters = 4096;

}  // namespace firstk
