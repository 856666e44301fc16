#pragma once

#include "lib/model/loss_function.h"

namespace firstk {

// include/firstk/loss.h has their formulas.
extern const LossFunction squared_loss;
extern const LossFunction logistic_loss;
extern const LossFunction softmax_loss;
extern const LossFunction squared_hinge_loss;

}  // namespace firstk
