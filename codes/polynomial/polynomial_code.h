#pragma once

#include <cstdint>
#include <vector>

#include "codes/polynomial/code_description.h"
#include "firstk/split.h"
#include "lib/matrix/block.h"

namespace firstk {

/// One dimension of a matrix, cut into slabs that count as padded with zeros to the same length.
struct Slabs {
  std::size_t length = 0;
  std::vector<RowRange> ranges;
};

/// How one share sums the blocks of a matrix.
struct Combination {
  Slabs rows;
  Slabs cols;
  /// Row-major, one for each block. In GF(2^8) they are whole numbers below 256.
  std::vector<double> weights;

  [[nodiscard]] bool is_identity() const { return weights.size() == 1; }
};

/// The polynomial, MatDot and entangled codes as one family. Worker i holds
///   Ã = Σ a[x,z]·A[x,z]   and   B̃ = Σ b[z,y]·B[z,y],
/// and any pmn + p − 1 products Ã·B̃ give A·B. A code is a list of steps from the split 1,1,1, each
/// of which needs only the share before it. So a worker can go on from its share to a finer code.
class PolynomialCode {
 public:
  using Family = CodeDescription::Family;

  /// The code that the master encodes with.
  PolynomialCode(Family family, std::size_t workers, std::uint64_t seed, Split split);
  /// Throws std::invalid_argument for a description that no master would give.
  explicit PolynomialCode(CodeDescription description);

  /// The code that workers reach from this one's first shares. `split` is a multiple of theirs.
  [[nodiscard]] PolynomialCode refined(Split split) const;

  [[nodiscard]] const CodeDescription& description() const { return description_; }
  [[nodiscard]] bool exact() const { return description_.family == Family::monomial; }
  [[nodiscard]] Split split() const { return split_after(description_.steps.size()); }
  [[nodiscard]] Split first_split() const { return split_after(description_.first_steps); }

  /// Which steps a combination stands for.
  enum class Part : std::uint8_t {
    whole,    ///< From the matrix to the share.
    first,    ///< From the matrix to the first share.
    further,  ///< From the first share to the share.
  };

  /// For an A, or a first share of it, of this size.
  [[nodiscard]] Combination of_a(std::size_t symbol, Part part, const Shape& shape) const;
  [[nodiscard]] Combination of_b(std::size_t symbol, Part part, const Shape& shape) const;

  /// Whether the family has steps by this p.
  static bool allows_p(Family family, int p);

 private:
  [[nodiscard]] Split split_after(std::size_t steps) const;
  void add_steps(Split from, Split to);
  [[nodiscard]] Combination combination(bool left, std::size_t symbol, Part part,
                                        const Shape& shape) const;

  CodeDescription description_;
};

}  // namespace firstk
