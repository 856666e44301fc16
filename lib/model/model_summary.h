#pragma once

#include <string>

#include "firstk/model.h"

namespace firstk {

/// Such as "tweedie 1.5".
std::string describe_loss(const Model& model);
/// Such as "l2 0.001 and l1 0", or "no penalty".
std::string describe_penalties(const Model& model);

/// See Model::summary. Throws InputError.
std::string summary_of(const Model& model);

}  // namespace firstk
