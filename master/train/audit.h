#pragma once

#include "master/train/solver.h"

namespace firstk {

/// Checks the data and the arithmetic of the workers that a fit has used, and drops those that are
/// wrong. Returns whether all were right. `solution` is null where the fit has diverged.
///
/// Throws RunError where every worker computes otherwise than the master.
bool passes_audit(const SolverTask& task, const Solution* solution, Seconds length_of_fit);

}  // namespace firstk
