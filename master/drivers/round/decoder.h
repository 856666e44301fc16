#pragma once

#include <cstddef>

#include "codes/rows/placement.h"
#include "lib/wire/round_messages.h"

namespace firstk {

/// Turns the results of one round into its answer.
class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Whether `result` has the form that the unit's result must have.
  [[nodiscard]] virtual bool fits(const Unit& unit, const Result& result) const = 0;

  /// Called at most once for each symbol of a stripe, unless the result folds in others.
  virtual void accept(const Unit& unit, Result result) = 0;

  /// Called when a stripe has enough symbols. Returns false where they cannot give an accurate
  /// answer, and is then called again after one more. All plain symbols must always do.
  virtual bool decode(std::size_t stripe) = 0;
};

}  // namespace firstk
