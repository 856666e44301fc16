#pragma once

#include "lib/optimize/newton_step.h"

// Both functions move a point along directions in which the objective is flat, to where its
// `measured` entries are shortest.

namespace firstk {

/// `basis` spans those directions.
Vector without_parts_along(Vectors basis, Vector x, const Indices& measured);

/// Needs no such basis, but takes a pass over the rows for each of up to a thousand iterations. It
/// serves a quadratic without a penalty, and returns x for any other problem, or where the
/// iterations do not suffice.
Vector shortest_equivalent(const NewtonProblem& problem, const Vector& x, const Indices& measured);

}  // namespace firstk
