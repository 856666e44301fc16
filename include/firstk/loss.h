#pragma once

#include <cstdint>
#include <string_view>

namespace firstk {

/// Of a row with the label y and the score z = x·w + b.
enum class Loss : std::uint8_t {
  squared,        ///< ½(z − y)²
  logistic,       ///< log(1 + exp(−yz)), with y = ±1
  softmax,        ///< The cross-entropy, with a score for each class
  squared_hinge,  ///< max(0, 1 − yz)², with y = ±1
  custom,         ///< Marks the fit of a CustomModel
};

/// As the command line spells it.
std::string_view name_of(Loss loss);

/// Throws InputError for anything but the name of a built-in loss.
Loss loss_named(std::string_view name);

}  // namespace firstk
