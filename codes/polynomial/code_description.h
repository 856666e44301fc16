#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>
#include <vector>

namespace firstk {

/// Cuts every block into `factor` slabs, in one direction.
struct CodeStep {
  enum class Direction : std::uint8_t { m, n, p, last = p };

  Direction direction = Direction::m;
  std::uint64_t factor = 2;

  bool operator==(const CodeStep&) const = default;
  static auto fields(auto& m) { return std::tie(m.direction, m.factor); }
};

/// All that crosses the network of a polynomial code: see PolynomialCode.
struct CodeDescription {
  static constexpr std::string_view kind = "polynomial";

  enum class Family : std::uint8_t {
    chebyshev,
    gaussian,  ///< Better conditioned with many workers, but without p-steps.
    monomial,  ///< Over GF(2^8).
    last = monomial,
  };

  Family family = Family::chebyshev;
  /// Chebyshev: the modulus q. Gaussian: the seed.
  std::uint64_t parameter = 0;
  /// From the split 1,1,1.
  std::vector<CodeStep> steps;
  /// How many of them the master applied. The worker applies the rest.
  std::uint64_t first_steps = 0;

  bool operator==(const CodeDescription&) const = default;
  static auto fields(auto& m) { return std::tie(m.family, m.parameter, m.steps, m.first_steps); }
};

}  // namespace firstk
