#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace firstk {

/// A systematic MDS code over the reals: `width` plain symbols, then random combinations of them.
class StripeCode {
 public:
  StripeCode(std::size_t width, std::size_t parities, std::uint64_t seed);

  /// The weights of the plain symbols in a parity symbol. They have a norm of 1.
  [[nodiscard]] std::span<const double> parity(std::size_t symbol) const {
    return std::span(weights_).subspan((symbol - width_) * width_, width_);
  }

  struct Recipe {
    std::size_t symbol = 0;
    /// One weight for each of the symbols at hand, in their order.
    std::vector<double> weights;
    /// The norm of the weights: how much they amplify independent rounding errors.
    double gain = 0;
  };

  /// How to form each plain symbol that is missing from `at_hand`, which lists at least `width`
  /// different symbols. More of them lower the gain.
  [[nodiscard]] std::vector<Recipe> recover(std::span<const std::size_t> at_hand) const;

 private:
  std::size_t width_;
  std::vector<double> weights_;
};

}  // namespace firstk
