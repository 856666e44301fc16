#pragma once

#include <span>

#include "lib/wire/audit_messages.h"
#include "master/jobs/train/problem.h"

namespace firstk {

/// The master's own value of a sum over rows, to hold a worker's against.
///
/// Two processors may round differently, and cancellation can make that matter. So the master
/// measures how much the sum moves when parameters and row weights change in their last digits,
/// and allows a worker a hundred times that.
class ExpectedSum {
 public:
  ExpectedSum(const Problem& problem, AuditSum sum, Examples rows);

  [[nodiscard]] std::size_t size() const { return exact_.size(); }
  /// `found` has that size.
  [[nodiscard]] bool agrees_with(std::span<const double> found);

 private:
  /// With parameters and row weights changed at random by about this part.
  [[nodiscard]] Vector compute(double nudge) const;

  const Problem& problem_;
  AuditSum sum_;
  Examples rows_;
  Vector exact_;
  /// Computed only once a worker differs.
  Vector nudged_;
};

}  // namespace firstk
