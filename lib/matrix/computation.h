#pragma once

#include "lib/matrix/block.h"

namespace firstk {

/// Arithmetic that is done in slices of some milliseconds, so that it can be dropped between them.
class Computation {
 public:
  virtual ~Computation() = default;

  /// Does the next slice, and returns the fraction done so far: exactly 1 after the last.
  virtual double advance() = 0;

  /// Call once, after the last slice.
  virtual Block result() = 0;
};

}  // namespace firstk
