#pragma once

#include "lib/wire/terms.h"

namespace firstk {

// The messages of the schemes in which each worker iterates at its own speed.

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
  /// A GradientSpec.
  Packed gradient;
  /// Carries Help. It is the same throughout a fit.
  ChannelId channel = 0;
  std::vector<Helper> helpers;
  std::vector<Peer> helpees;
  static auto fields(auto& m) {
    return std::tie(m.task, m.data, m.pace, m.units, m.parameters, m.gradient, m.channel, m.helpers,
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

}  // namespace firstk
