#pragma once

#include "lib/model/loss_function.h"

namespace firstk {

extern const LossFunction poisson_loss;
extern const LossFunction gamma_loss;
extern const LossFunction tweedie_loss;

}  // namespace firstk
