#pragma once

#include <algorithm>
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

/// For sums of so many terms. The errors that lean one way grow with them. In float32, the least of
/// these bounds is already so near the tolerance that such sums are always measured.
constexpr Accuracy accuracy_of(Element element, std::size_t terms) {
  constexpr double few_terms = 4096;
  Accuracy accuracy = accuracy_of(element);
  if (element != Element::float32)
    accuracy.biased_error *= std::max(1.0, static_cast<double>(terms) / few_terms);
  return accuracy;
}

}  // namespace firstk
