#pragma once

#include <map>

#include "master/jobs/matmul/spread_matrix.h"

namespace firstk {

/// Freivalds' test for an A that only the workers have, in float64 or in integers.
///
/// One pass gives rᵀA for a random r. From then on, the master compares rᵀC with (rᵀA)·B by itself.
/// Integers are compared exactly, modulo a prime. Other numbers are compared within the promised
/// error, with each row of A scaled to a norm of 1.
class SpreadCheck {
 public:
  SpreadCheck(std::shared_ptr<const SpreadMatrix> a, bool integers, std::uint64_t seed);

  /// B, where the master does not have it.
  struct Operand {
    std::function<std::vector<double>(std::vector<double>, ProbeArithmetic)> left;
    double norm = 0;
  };
  static Operand operand_of(const Block& b);

  [[nodiscard]] bool confirms(const Operand& b, const Block& c) const;

  /// See Suspect. `part` should be the product over only these rows of B.
  [[nodiscard]] double excess_of_part(const Operand& b, RowRange rows, const Block& part) const;

  /// Measures results for single rows of A·B. It makes up to two more passes.
  class Rows {
   public:
    Rows(const SpreadCheck& check, const Block& b) : check_(check), b_(b) {}

    /// See Suspect. Without weights, there is one panel, and `result` should be its rows. With
    /// them, it should be the rows of that parity panel.
    double excess(std::span<const RowRange> panels, std::span<const double> weights,
                  const Block& result);

   private:
    struct Probe {
      std::vector<double> direction;
      /// A·B·direction
      std::vector<double> expected;
    };
    const Probe& probe(ProbeArithmetic arithmetic);

    const SpreadCheck& check_;
    const Block& b_;
    std::map<ProbeArithmetic, Probe> probes_;
  };

 private:
  /// The size of rᵀC − `sums`ᵀ·B. For integers it is 0 or infinite.
  [[nodiscard]] double residual(std::vector<double> sums, const Operand& b, const Block& c) const;
  [[nodiscard]] double underflow(double terms) const;

  std::shared_ptr<const SpreadMatrix> a_;
  ProbeArithmetic arithmetic_;
  std::uint64_t seed_;
  std::vector<double> weights_;
  std::vector<double> sums_;
};

}  // namespace firstk
