#pragma once

#include <limits>

#include "lib/matrix/block.h"

namespace firstk {

/// Errors of a row of C, as multiples of ‖that row of A‖·‖B‖.
struct Accuracy {
  /// What we promise.
  double tolerance;
  /// What a worker's result usually stays well within.
  double usual_error;
  /// What it can reach when all its rounding errors lean one way, as in sums of equal terms.
  double biased_error;

  /// Below the smallest normal number, errors are absolute rather than relative.
  double underflow;
  double largest_number;
  double epsilon;
};

constexpr Accuracy accuracy_of(Element element) {
  using Single = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  if (element == Element::float32) {
    return {1e-5,          2 * Single::epsilon(), 64 * Single::epsilon(), Single::denorm_min(),
            Single::max(), Single::epsilon()};
  }
  return {1e-12,         4 * Double::epsilon(), 64 * Double::epsilon(), Double::denorm_min(),
          Double::max(), Double::epsilon()};
}

}  // namespace firstk
