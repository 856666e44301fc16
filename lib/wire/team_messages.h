#pragma once

#include "lib/wire/terms.h"

namespace firstk {

// The messages of a team, whose members run an optimiser and sum among themselves.

/// Where an optimiser stands between two steps.
struct TeamState {
  std::uint64_t steps = 0;
  std::vector<double> x;
  /// SGD's velocity, or ADMM's ρ and first objective.
  std::vector<double> rest;
  bool converged = false;
  static auto fields(auto& m) { return std::tie(m.steps, m.x, m.rest, m.converged); }
};

/// Makes a worker a member of a team, which sums by all-reduce. Ends any earlier team.
struct JoinTeam {
  /// Never reused. It is also the channel of the team's segments.
  std::uint64_t team = 0;
  DataId data = 0;
  std::vector<UnitId> units;
  /// Its units' part of all chunks.
  double share = 0;
  std::string allreduce;
  /// By rank.
  std::vector<Peer> members;
  std::vector<std::size_t> group_sizes;
  /// An OptimizerSpec.
  Packed optimizer;
  TeamState state;
  static auto fields(auto& m) {
    return std::tie(m.team, m.data, m.units, m.share, m.allreduce, m.members, m.group_sizes,
                    m.optimizer, m.state);
  }
};

/// Steps that a team takes without the master: one for each pace, or until it has converged.
struct RunSteps {
  std::uint64_t team = 0;
  std::vector<Pace> paces;
  static auto fields(auto& m) { return std::tie(m.team, m.paces); }
};

struct StepFigures {
  double objective = 0;
  Seconds seconds = 0;
  Effort effort;
  static auto fields(auto& m) { return std::tie(m.objective, m.seconds, m.effort); }
};

/// Answers RunSteps, and without steps JoinTeam.
struct StepsDone {
  std::uint64_t team = 0;
  std::vector<StepFigures> steps;
  /// Only from rank 0.
  std::optional<TeamState> state;
  static auto fields(auto& m) { return std::tie(m.team, m.steps, m.state); }
};

/// A part of the vector in an all-reduce.
struct Segment {
  std::uint64_t operation = 0;
  std::uint64_t slab = 0;
  /// See Transfer.
  std::uint64_t tag = 0;
  Bytes values;
  static auto fields(auto& m) { return std::tie(m.operation, m.slab, m.tag, m.values); }
};

}  // namespace firstk
