#pragma once

#include "lib/wire/terms.h"

namespace firstk {

// The messages that place data on workers.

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

/// Has a worker get a panel from a peer that holds a copy. The worker passes this order on to the
/// holder, which answers with a Panel, or stays silent if it cannot.
struct Fetch {
  DataId data = 0;
  UnitId unit = 0;
  Peer receiver;
  UnitId copy = 0;
  Peer holder;
  /// See Panel.
  bool lasting = false;
  static auto fields(auto& m) {
    return std::tie(m.data, m.unit, m.receiver, m.copy, m.holder, m.lasting);
  }
};

/// Tells the master that a fetched panel has been stored.
struct Fetched {
  DataId data = 0;
  UnitId unit = 0;
  static auto fields(auto& m) { return std::tie(m.data, m.unit); }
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

}  // namespace firstk
