#pragma once

#include "lib/wire/terms.h"

namespace firstk {

// The messages of a round.

/// A worker sends the results that it has at most this long after its last reply.
inline constexpr Seconds reply_window = 0.0005;

/// A worker that is asked for its progress reports after this long, when it has worked for
/// `elapsed`.
inline constexpr Seconds shortest_progress_interval = 0.004;

inline Seconds progress_interval(Seconds elapsed) {
  return std::max(shortest_progress_interval, elapsed / 3);
}

/// An operand for one unit alone, under a code that encodes the operand too.
struct UnitOperand {
  UnitId unit = 0;
  std::uint64_t symbol = 0;
  Block block;
  static auto fields(auto& m) { return std::tie(m.unit, m.symbol, m.block); }
};

/// Says what a worker computes from each unit's panel.
struct WorkOrder {
  /// Chooses the worker's Workload. Without a kind, each panel is multiplied by the operand.
  Packed workload;
  /// A new number starts the round again: the worker drops its queue and its unsent results.
  std::uint64_t attempt = 0;
  bool report_progress = false;
  /// Those that the worker has not yet been sent in this round.
  std::vector<UnitOperand> operands;
  static auto fields(auto& m) {
    return std::tie(m.workload, m.attempt, m.report_progress, m.operands);
  }
};

/// Begins a round, and ends the worker's earlier task.
struct Start {
  RoundId round = 0;
  DataId data = 0;
  Pace pace;
  std::vector<UnitId> units;
  Block operand;
  WorkOrder work;
  /// Unless it is 0, the operand is that of this broadcast, which the worker has confirmed.
  std::uint64_t broadcast = 0;
  /// Whether the worker keeps its results for a sum among the workers, and only names them.
  bool keeps_results = false;
  /// How many of the first units it reports at once, even where it gathers its results.
  std::uint64_t ungathered = 0;
  static auto fields(auto& m) {
    return std::tie(m.round, m.data, m.pace, m.units, m.operand, m.work, m.broadcast,
                    m.keeps_results, m.ungathered);
  }
};

/// A result that is not gathered takes a vector's memory of its own, so there may be only a few.
inline constexpr std::size_t most_ungathered = 3;

/// The worker cancels first, and then appends to its queue. Even an empty one makes it send the
/// results that it has gathered.
struct Steer {
  RoundId round = 0;
  std::vector<UnitId> cancel;
  std::vector<UnitId> append;
  /// Set where the work has changed since the round's start.
  std::optional<WorkOrder> work;
  /// The units go to the front of the queue instead, and the worker goes on gathering. If they are
  /// few, their results are not gathered.
  bool goes_first = false;
  static auto fields(auto& m) {
    return std::tie(m.round, m.cancel, m.append, m.work, m.goes_first);
  }
};

struct Result {
  UnitId unit = 0;
  Block block;
  /// The units of the following stripes, whose results are summed in the block too.
  std::vector<UnitId> folded;
  /// Whether the block has stayed on the worker.
  bool is_kept = false;
  static auto fields(auto& m) { return std::tie(m.unit, m.block, m.folded, m.is_kept); }
};

/// What a worker has spent its time on, by its own clock.
struct TimeSpent {
  Seconds computing = 0;
  /// Between the first and the last bytes of the master's messages.
  Seconds receiving = 0;
  /// How long before the reply that ended.
  Seconds since_receiving = 0;
  static auto fields(auto& m) { return std::tie(m.computing, m.receiving, m.since_receiving); }
};

struct Reply {
  RoundId round = 0;
  /// Done since the last reply, the finished part of cancelled units included.
  double flops = 0;
  std::vector<Result> results;
  /// See WorkOrder.
  std::uint64_t attempt = 0;
  /// Since the last reply.
  TimeSpent spent;
  static auto fields(auto& m) { return std::tie(m.round, m.flops, m.results, m.attempt, m.spent); }
};

}  // namespace firstk
