#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace firstk {

/// The cyclic gradient code of Tandon, Lei, Dimakis and Karampatziakis. Worker i combines the
/// partitions i to i + S, and any N − S such combinations give the sum of all partitions.
class CyclicCode {
 public:
  /// A recipe with a larger error needs more replies.
  static constexpr double largest_error = 1e-9;

  CyclicCode(std::size_t workers, std::size_t tolerate, std::uint64_t seed);

  [[nodiscard]] std::span<const double> coefficients(std::size_t worker) const {
    return coefficients_[worker];
  }

  struct Recipe {
    /// One for each replier, in their order.
    std::vector<double> weights;
    /// Bounds the error of the sum, relative to the partitions' gradients.
    double error = 0;
  };

  /// More repliers lower the error.
  [[nodiscard]] Recipe recipe(std::span<const std::size_t> repliers) const;

 private:
  std::vector<std::vector<double>> coefficients_;
};

}  // namespace firstk
