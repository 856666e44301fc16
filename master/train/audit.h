#pragma once

#include "master/train/solver.h"

namespace firstk {

/// Checks the data and the arithmetic of the workers that a fit has used, and drops those that are
/// wrong. Returns false where the fit must start again. `solution` is null where it has diverged.
///
/// Throws RunError where every worker computes otherwise than the master.
bool passes_audit(const SolverTask& task, const Solution* solution, Seconds length_of_fit);

}  // namespace firstk
