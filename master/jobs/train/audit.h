#pragma once

#include "master/jobs/train/solver.h"

namespace firstk {

enum class AuditResult : std::uint8_t {
  passed,
  /// No fault was found, but some worker could not be asked.
  incomplete,
  /// The fit had wrong numbers, and must start again.
  failed,
};

/// The few rows over which an audit compares sums. Take them before the data is placed.
Examples audit_sample(const SolverTask& task);

/// Checks the data and the arithmetic of the workers that a fit has used, and drops those that are
/// wrong. `solution` is null where the fit has diverged.
///
/// Throws RunError where every worker computes otherwise than the master.
AuditResult audit(const SolverTask& task, const Examples& sample, const Solution* solution,
                  Seconds length_of_fit);

}  // namespace firstk
