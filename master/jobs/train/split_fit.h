#pragma once

#include <memory>

#include "lib/model/split_sums.h"
#include "master/jobs/train/problem.h"
#include "master/jobs/train/resident_set.h"

namespace firstk {

/// One model's share of a pass.
struct SplitPoint {
  Vector parameters;
  /// Of the mean loss over the split's training rows.
  Vector gradient;
  /// Each is over the weight of all rows.
  SplitScores scores;

  [[nodiscard]] double loss() const { return scores.loss / scores.weight; }
};

/// What the fits of all splits have in common.
struct SplitContext {
  const Problem& problem;
  ResidentSet& resident;
  /// Null where the scheme's own rounds are exact.
  const ResidentSet::Check* check = nullptr;
  std::size_t splits = 0;
  std::size_t most_factored = 0;
  double tol = 0;
  /// A Hessian over all rows that was summed since the last pass, if any.
  std::shared_ptr<const Vectors> shared_hessian;
};

/// The fit of one split, under one penalty after another. It says where it needs the gradient next,
/// so that one pass can serve the fits of all splits.
class SplitFit {
 public:
  virtual ~SplitFit() = default;

  /// Starts from `from`, which has been evaluated.
  virtual void begin(Penalty penalty, SplitPoint from) = 0;
  /// Nothing once it has converged. It may run rounds of its own.
  virtual std::optional<Vector> next() = 0;
  virtual void take(SplitPoint point) = 0;
  /// The lowest so far.
  [[nodiscard]] virtual const SplitPoint& point() const = 0;
};

/// By old Hessians where the model is narrow enough, and else by L-BFGS. The context must outlive
/// it.
std::unique_ptr<SplitFit> make_split_fit(SplitContext& context, std::size_t split);

}  // namespace firstk
