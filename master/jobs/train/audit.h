#pragma once

#include "master/jobs/train/audit_sample.h"

namespace firstk {

enum class AuditResult : std::uint8_t {
  passed,
  /// No fault was found, but some worker could not be asked.
  incomplete,
  /// The fit had wrong numbers, and must start again.
  failed,
};

/// Checks the data and the arithmetic of the workers that a fit has used, and drops those that are
/// wrong. `solution` is null where the fit has diverged.
///
/// Throws RunError where every worker computes otherwise than the master.
AuditResult audit(const SolverTask& task, const AuditSample& sample, const Solution* solution,
                  Seconds length_of_fit);

}  // namespace firstk
