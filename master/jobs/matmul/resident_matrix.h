#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "master/jobs/matmul/factor.h"
#include "master/jobs/matmul/product_method.h"
#include "master/jobs/matmul/suspect.h"
#include "master/session.h"

namespace firstk {

/// A matrix that lives on a session's workers for as long as the object does.
class ResidentMatrix {
 public:
  struct Plan {
    ProductMethod method;
    /// The usual operand, for which the panels are cut.
    Shape operand;
    /// For integers held as float64: a bound on ‖B‖ in any round. Else 0.
    double integer_operand_norm = 0;
    /// See DataRequest.
    std::optional<DataId> key;

    [[nodiscard]] bool integers() const {
      return operand.element == Element::int64 || integer_operand_norm > 0;
    }
  };

  /// Returns while the panels are still being sent. Throws InputError.
  static std::unique_ptr<ResidentMatrix> place(Session& session, Factor a, const Plan& plan);

  virtual ~ResidentMatrix() = default;

  [[nodiscard]] virtual const Shape& shape() const = 0;
  virtual void await_placement() = 0;

  /// One round. `b` is finite, and matches A's columns and element type. `rounds_after` is how
  /// many more will follow, as far as is known. A verified product of integers is int64.
  [[nodiscard]] Block multiply(const Block& b, std::size_t rounds_after = SIZE_MAX);

  /// That of the latest round, for a polynomial code.
  [[nodiscard]] virtual std::optional<Split> split() const { return std::nullopt; }
  /// From the next round on; without a split, as the speeds suggest. Throws InputError.
  virtual void reencode(std::optional<Split> split);

 private:
  /// Nothing where a worker gave wrong numbers, and has been dropped.
  virtual std::optional<Block> try_round(const Block& b, std::size_t rounds_after) = 0;
};

// What the kinds of resident matrix share.

/// Makes a sparse `a` dense for a code that gives each worker one of this many parts of it. Throws
/// InputError where that would not fit.
void densify(Session& session, Factor& a, std::string_view scheme, std::size_t parts);

[[noreturn]] void refuse_large_integers(std::string_view scheme);

/// After a product has failed its test: drops the worker whose result is furthest off, so that the
/// round can be run again. False where none is to blame. An input may have changed instead, so this
/// first looks at the files, and then calls `require_same_a`; both throw InputError.
bool expel_culprit(Session& session, const std::vector<Suspect>& suspects,
                   const std::function<void()>& require_same_a);

}  // namespace firstk
