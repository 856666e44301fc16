#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "codes/polynomial/code_description.h"
#include "lib/base/memory_limit.h"
#include "lib/base/time.h"
#include "lib/matrix/block.h"
#include "lib/wire/audit_messages.h"
#include "lib/wire/peer_messages.h"
#include "lib/wire/terms.h"

// docs/protocol.md says who sends what, and when. `fields` lists what crosses the wire, in order.

namespace firstk {

inline constexpr std::uint64_t protocol_version = 2;

/// A worker sends the results that it has at most this long after its last reply.
inline constexpr Seconds reply_window = 0.0005;

/// A worker that is asked for its progress reports after this long, when it has worked for
/// `elapsed`.
inline constexpr Seconds shortest_progress_interval = 0.004;
inline Seconds progress_interval(Seconds elapsed) {
  return std::max(shortest_progress_interval, elapsed / 3);
}

/// A peer is given up only after this many heartbeat intervals of silence.
inline constexpr int missed_heartbeats = 5;

// Hello and Refusal never change, so that any two versions can tell each other apart.
struct Hello {
  std::uint64_t version = protocol_version;
  static auto fields(auto& m) { return std::tie(m.version); }
};

struct Refusal {
  std::string reason;
  static auto fields(auto& m) { return std::tie(m.reason); }
};

struct Challenge {
  std::string nonce;
  static auto fields(auto& m) { return std::tie(m.nonce); }
};

struct Identity {
  std::string host;
  std::uint64_t pid = 0;
  /// The id that the master gave the process when it started it, or on an earlier link.
  WorkerId wanted_id = any_worker;
  /// In bytes: what the workers on its host share, and what it may use itself.
  std::uint64_t host_memory = UINT64_MAX;
  std::uint64_t memory_limit = UINT64_MAX;
  /// Whether an Inventory follows the Welcome.
  bool has_inventory = false;
  /// It is no worker, and wants only a Status.
  bool asks_status = false;
  /// Unless the Welcome says otherwise, it starts a thread for each of its host's several cores.
  bool takes_every_core = false;
  /// What it shares with the workers on its host that name the same group.
  std::vector<GroupMemory> group_memory;
  static auto fields(auto& m) {
    return std::tie(m.host, m.pid, m.wanted_id, m.host_memory, m.memory_limit, m.has_inventory,
                    m.asks_status, m.takes_every_core, m.group_memory);
  }
};

struct Join {
  std::string proof;
  std::string nonce;
  Identity identity;
  static auto fields(auto& m) { return std::tie(m.proof, m.nonce, m.identity); }
};

struct Welcome {
  std::string proof;
  WorkerId id = 0;
  std::uint64_t threads = 0;  ///< 0 leaves the choice to the worker.
  Seconds heartbeat_interval = 0;
  static auto fields(auto& m) { return std::tie(m.proof, m.id, m.threads, m.heartbeat_interval); }
};

struct Heartbeat {
  /// Whether the worker has received data or computed since its last heartbeat.
  bool progressed = false;
  /// The master counts its own. A worker repeats the latest that it has received.
  std::uint64_t number = 0;
  static auto fields(auto& m) { return std::tie(m.progressed, m.number); }
};

struct Goodbye {
  static auto fields(auto& /*m*/) { return std::tie(); }
};

/// What makes a block of features a chunk of training data.
struct Chunk {
  std::uint64_t number = 0;
  /// Which of the unit's partitions it belongs to.
  std::uint64_t slot = 0;
  /// Of its gradient, in the unit's result.
  double coefficient = 1;
  /// See Examples.
  Bytes labels;
  Bytes weights;
  static auto fields(auto& m) {
    return std::tie(m.number, m.slot, m.coefficient, m.labels, m.weights);
  }
};

/// A unit's panel, or the next of its pieces.
struct Panel {
  DataId data = 0;
  UnitId unit = 0;
  Block block;
  std::uint64_t pieces = 1;
  std::optional<Chunk> chunk;
  /// Whether it is worth keeping for the next link.
  bool lasting = false;
  /// Bytes to set aside for re-encoding it.
  std::uint64_t room = 0;
  static auto fields(auto& m) {
    return std::tie(m.data, m.unit, m.block, m.pieces, m.chunk, m.lasting, m.room);
  }
};

/// Acknowledges one Panel.
struct Stored {
  DataId data = 0;
  static auto fields(auto& m) { return std::tie(m.data); }
};

struct Drop {
  DataId data = 0;
  /// Empty drops all.
  std::vector<UnitId> units;
  static auto fields(auto& m) { return std::tie(m.data, m.units); }
};

/// One worker's part of a checkpoint.
struct Shard {
  /// The fingerprint and the size of the whole.
  std::uint64_t checkpoint = 0;
  std::uint64_t size = 0;
  std::uint64_t needed = 0;
  std::uint64_t index = 0;
  Bytes bytes;
  static auto fields(auto& m) { return std::tie(m.checkpoint, m.size, m.needed, m.index, m.bytes); }
};

struct Holding {
  DataId data = 0;
  std::vector<UnitId> units;
  static auto fields(auto& m) { return std::tie(m.data, m.units); }
};

/// What a worker has kept from an earlier link.
struct Inventory {
  std::vector<Holding> holdings;
  std::vector<Shard> shards;
  static auto fields(auto& m) { return std::tie(m.holdings, m.shards); }
};

struct Status {
  std::string text;
  static auto fields(auto& m) { return std::tie(m.text); }
};

/// A unit's share of B, under the first code.
struct CodedOperand {
  UnitId unit = 0;
  std::uint64_t symbol = 0;
  Block share;
  static auto fields(auto& m) { return std::tie(m.unit, m.symbol, m.share); }
};

/// Makes a round's units products of shares under a polynomial code.
struct CodedOrder {
  /// A new number starts the round again: the worker drops its queue and its unsent results.
  std::uint64_t attempt = 0;
  CodeDescription code;
  bool report_progress = false;
  /// Those that the worker has not yet been sent in this round.
  std::vector<CodedOperand> operands;
  static auto fields(auto& m) { return std::tie(m.attempt, m.code, m.report_progress, m.operands); }
};

/// Ends any earlier round.
struct Start {
  RoundId round = 0;
  DataId data = 0;
  Pace pace;
  std::vector<UnitId> units;
  Block operand;
  /// Without either, the units are products with the operand.
  std::optional<GradientSpec> gradient;
  std::optional<CodedOrder> coded;
  static auto fields(auto& m) {
    return std::tie(m.round, m.data, m.pace, m.units, m.operand, m.gradient, m.coded);
  }
};

/// The worker cancels first, and then appends to its queue. Even an empty one makes it send the
/// results that it has gathered.
struct Steer {
  RoundId round = 0;
  std::vector<UnitId> cancel;
  std::vector<UnitId> append;
  std::optional<CodedOrder> coded;
  static auto fields(auto& m) { return std::tie(m.round, m.cancel, m.append, m.coded); }
};

struct Result {
  UnitId unit = 0;
  Block block;
  /// The units of the following stripes, whose results are summed in the block too.
  std::vector<UnitId> folded;
  static auto fields(auto& m) { return std::tie(m.unit, m.block, m.folded); }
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
  /// See CodedOrder.
  std::uint64_t attempt = 0;
  /// Since the last reply.
  TimeSpent spent;
  static auto fields(auto& m) { return std::tie(m.round, m.flops, m.results, m.attempt, m.spent); }
};

/// A message's position here is its number on the wire.
using Message = std::variant<Hello, Refusal, Challenge, Join, Welcome, Heartbeat, Goodbye, Panel,
                             Stored, Drop, Start, Steer, Reply, Shard, Inventory, Status, OpenPort,
                             Peer, Unreachable, Iterate, Push, Help, JoinTeam, RunSteps, StepsDone,
                             Segment, Relay, Audit, AuditAnswer>;

}  // namespace firstk
