#pragma once

#include "master/jobs/train/solver.h"

namespace firstk {

/// The few rows over which an audit compares sums. Of a wide linear model it has only some
/// features, or the parameters and the answers would take the master's link as long as many steps.
class AuditSample {
 public:
  /// Take it before the data is placed.
  explicit AuditSample(const SolverTask& task);

  [[nodiscard]] const Examples& rows() const { return rows_; }
  /// The part of the model's parameters that belongs to those features, with a row for each output.
  [[nodiscard]] Block parameters(const Vector& all) const;

 private:
  Examples rows_;
  std::size_t outputs_;
  /// Ascending. Empty where it has all features.
  std::vector<std::size_t> features_;
};

}  // namespace firstk
