#pragma once

#include "firstk/model.h"
#include "master/jobs/train/evaluator.h"

namespace firstk {

/// Why a fit of this problem can have no standard errors. Empty where it can.
std::string obstacle_to_errors(const Problem& problem, std::size_t most_parameters);

/// Adds the standard errors at an optimum to its model, with any dispersion. It takes one pass, or
/// a few where features nearly explain each other.
void add_standard_errors(const Evaluator& evaluator, const Vector& parameters, Model& model);

}  // namespace firstk
