#pragma once

#include <cstdint>

namespace firstk {

/// Of a row with the label y and the score z = x·w + b + offset.
enum class Loss : std::uint8_t {
  squared,        ///< ½(z − y)²
  logistic,       ///< log(1 + exp(−yz)), with y = ±1
  softmax,        ///< The cross-entropy, with a score for each class
  squared_hinge,  ///< max(0, 1 − yz)², with y = ±1
  poisson,        ///< Half the deviance of y ≥ 0 from the mean exp(z)
  gamma,          ///< The same for y > 0, whose variance grows with the mean's square
  tweedie,        ///< The same where it grows with any power of the mean
  custom,         ///< Marks the fit of a CustomModel
};

}  // namespace firstk
