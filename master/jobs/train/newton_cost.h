#pragma once

#include "master/jobs/train/chunks.h"
#include "master/jobs/train/problem.h"

namespace firstk {

/// Conjugate gradients need about as many passes as L-BFGS, unless that is in trouble.
inline constexpr std::size_t rounds_worth_sketching = 300;

/// The largest Hessian that a fit on this many workers sums and factors.
std::size_t most_factored_on(std::size_t workers);

/// About how many rounds of L-BFGS take as long as a fit by Newton's method. It is reckoned for a
/// typical cluster rather than measured, since the model's bytes must not depend on timing.
std::size_t rounds_worth_newton(const Problem& problem, const Chunks& chunks, std::size_t workers);

}  // namespace firstk
