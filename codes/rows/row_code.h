#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace firstk {

/// A systematic linear code over the reals, for the panels of one stripe. The symbols below its
/// width are the plain panels, and each of the others is a combination of them.
class RowCode {
 public:
  /// How to form a plain symbol that is missing.
  struct Recipe {
    std::size_t symbol = 0;
    /// One weight for each of the symbols at hand, in their order.
    std::vector<double> weights;
    /// The norm of the weights: how much they amplify independent rounding errors. It is infinite
    /// where the symbols at hand do not determine this one, and the round then waits for another.
    double gain = 0;
  };

  virtual ~RowCode() = default;

  /// The weights of the plain symbols in a parity symbol. They have a norm of 1.
  [[nodiscard]] virtual std::span<const double> parity(std::size_t symbol) const = 0;
  /// A recipe for each plain symbol that is missing from `at_hand`, which lists at least as many
  /// different symbols as the code is wide.
  [[nodiscard]] virtual std::vector<Recipe> recover(std::span<const std::size_t> at_hand) const = 0;
};

using MakeRowCode = std::unique_ptr<RowCode> (*)(std::size_t width, std::size_t parities,
                                                 std::uint64_t seed);

template <class Code>
std::unique_ptr<RowCode> make_row_code(std::size_t width, std::size_t parities,
                                       std::uint64_t seed) {
  return std::make_unique<Code>(width, parities, seed);
}

}  // namespace firstk
