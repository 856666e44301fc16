#pragma once

#include "firstk/model.h"

namespace firstk {

/// Throws InputError where the fields contradict each other, or a number is not finite.
void check_consistency(const Model& model);

}  // namespace firstk
