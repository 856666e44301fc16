#pragma once

#include <cstdint>
#include <optional>

#include "lib/base/time.h"
#include "lib/matrix/block.h"
#include "lib/model/formulation.h"
#include "lib/optimize/sgd.h"
#include "lib/wire/terms.h"

// The messages of the schemes that have no common round, or whose workers talk to each other.

namespace firstk {

/// Asks a worker to accept links from the others.
struct OpenPort {
  /// Known only to the workers of this master.
  std::string token;
  /// Where the master listens. A worker on the master's machine listens there too.
  std::string host;
  static auto fields(auto& m) { return std::tie(m.token, m.host); }
};

/// Where a worker accepts links. On its own, it answers OpenPort.
struct Peer {
  WorkerId id = 0;
  /// Empty stands for the master's machine.
  std::string host;
  /// In a team's list of members, 0 says to reach this one through the master.
  std::uint64_t port = 0;
  bool operator==(const Peer&) const = default;
  static auto fields(auto& m) { return std::tie(m.id, m.host, m.port); }
};

/// The link to another worker has failed.
struct Unreachable {
  WorkerId peer = 0;
  std::string reason;
  static auto fields(auto& m) { return std::tie(m.peer, m.reason); }
};

/// What a worker has done since it last said so.
struct Effort {
  double flops = 0;
  Seconds busy = 0;
  /// Of the vectors that it has sent to other workers.
  std::uint64_t peer_bytes = 0;
  static auto fields(auto& m) { return std::tie(m.flops, m.busy, m.peer_bytes); }
};

struct Helper {
  Peer peer;
  /// Of how many of the last units it holds a copy.
  std::uint64_t units = 0;
  static auto fields(auto& m) { return std::tie(m.peer, m.units); }
};

/// One worker's next iteration. Its number is the step of the batch.
struct Iterate {
  /// Never reused.
  std::uint64_t task = 0;
  DataId data = 0;
  Pace pace;
  std::vector<UnitId> units;
  Block parameters;
  GradientSpec gradient;
  std::vector<Helper> helpers;
  std::vector<Peer> helpees;
  static auto fields(auto& m) {
    return std::tie(m.task, m.data, m.pace, m.units, m.parameters, m.gradient, m.helpers,
                    m.helpees);
  }
};

/// Flops whose result was used.
struct Credit {
  /// any_worker stands for the sender.
  WorkerId worker = 0;
  double flops = 0;
  static auto fields(auto& m) { return std::tie(m.worker, m.flops); }
};

/// Answers Iterate with the sum over its units.
struct Push {
  std::uint64_t task = 0;
  Block sum;
  Effort effort;
  std::vector<Credit> credits;
  static auto fields(auto& m) { return std::tie(m.task, m.sum, m.effort, m.credits); }
};

struct ChunkRows {
  std::uint64_t chunk = 0;
  RowRange rows;
  static auto fields(auto& m) { return std::tie(m.chunk, m.rows.begin, m.rows.end); }
};

/// FlexRR's messages between workers.
struct Help {
  enum class Kind : std::uint8_t { progress, do_this, begun, completed, cancel, last = cancel };

  Kind kind = Kind::progress;
  /// The sender's for `progress`, and the owner's for `do_this`.
  std::uint64_t iteration = 0;
  /// The owner's task, and which of its assignments.
  std::uint64_t task = 0;
  std::uint64_t assignment = 0;
  std::vector<ChunkRows> rows;
  /// For `completed`.
  Block sum;
  double flops = 0;
  static auto fields(auto& m) {
    return std::tie(m.kind, m.iteration, m.task, m.assignment, m.rows, m.sum, m.flops);
  }
};

/// The optimiser that every member of a team runs.
struct OptimizerSpec {
  enum class Method : std::uint8_t { sgd, admm, last = admm };

  Method method = Method::sgd;
  GradientSpec gradient;
  Formulation formulation;
  /// Of all rows.
  double total_weight = 0;
  SgdSchedule schedule;
  /// ADMM stops once its residuals are below this part of the objective.
  double tolerance = 0;
  static auto fields(auto& m) {
    return std::tie(m.method, m.gradient, m.formulation, m.total_weight, m.schedule.steps,
                    m.schedule.learning_rate, m.schedule.momentum, m.schedule.decay, m.tolerance);
  }
};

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
  /// Never reused.
  std::uint64_t team = 0;
  DataId data = 0;
  std::vector<UnitId> units;
  /// Its units' part of all chunks.
  double share = 0;
  std::string allreduce;
  /// By rank.
  std::vector<Peer> members;
  std::vector<std::size_t> group_sizes;
  OptimizerSpec optimizer;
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
  std::uint64_t team = 0;
  std::uint64_t operation = 0;
  std::uint64_t slab = 0;
  /// See Transfer.
  std::uint64_t tag = 0;
  Bytes values;
  static auto fields(auto& m) { return std::tie(m.team, m.operation, m.slab, m.tag, m.values); }
};

/// A segment that the master carries between two workers that have no link.
struct Relay {
  /// The receiver on the way to the master, and the sender on the way from it.
  WorkerId peer = 0;
  Segment segment;
  static auto fields(auto& m) { return std::tie(m.peer, m.segment); }
};

}  // namespace firstk
