#pragma once

#include "firstk/model.h"
#include "master/jobs/train/solver.h"

namespace firstk {

/// What the splits made of one penalty.
struct TriedPenalty {
  /// Of the fit to all rows.
  Penalty penalty;
  // These have an entry for each split.
  Vector held_out_losses;
  Vector held_out_accuracies;
  /// Only for PathRequest::choose. The last is that of all rows.
  std::vector<Model> models;
  std::size_t passes = 0;
};

struct PathRequest {
  enum class Unit : std::uint8_t {
    /// As in TrainOptions.
    mean_loss,
    /// A penalty is set against the sum of the losses, so a split's is larger than that of all
    /// rows.
    summed_loss,
    /// Each is a multiple of the least L1 penalty that keeps all weights at 0.
    steepest_slope,
  };

  Splits splits;
  /// Best from strong to weak. Without any, they are chosen from the data, in the ratio of the
  /// options' l1 and l2.
  std::vector<Penalty> penalties;
  Unit unit = Unit::mean_loss;
  /// Returns the index of the best. By default, that has the least mean of held-out losses.
  std::function<std::size_t(std::span<const TriedPenalty>)> choose;
};

struct Path {
  std::vector<TriedPenalty> tried;
  std::size_t chosen = 0;
  /// Of the fit to all rows under that penalty.
  Vector parameters;

  [[nodiscard]] std::vector<PathPoint> points() const;
};

/// Fits each split, and all rows, under each penalty. Throws InputError for a split without rows.
Path cross_validate(const SolverTask& task, const PathRequest& request, bool has_exact_rounds);

}  // namespace firstk
