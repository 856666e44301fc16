#pragma once

#include "lib/model/examples.h"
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
  Bytes offsets;
  Bytes splits;

  /// Copies the arrays that stand beside the features of some examples, or of another chunk.
  void take_arrays(const auto& other) {
    std::tie(labels, weights, offsets, splits) =
        std::tie(other.labels, other.weights, other.offsets, other.splits);
  }
  [[nodiscard]] Examples examples_with(const Block& features) const {
    return {features, labels, weights, offsets, splits};
  }
  static auto fields(auto& m) {
    return std::tie(m.number, m.slot, m.coefficient, m.labels, m.weights, m.offsets, m.splits);
  }
};

/// A unit's panel, or one of its pieces. Those may come in any order.
struct Panel {
  DataId data = 0;
  UnitId unit = 0;
  Block block;
  std::uint64_t piece = 0;
  std::uint64_t pieces = 1;
  std::optional<Chunk> chunk;
  /// Whether it is worth keeping for the next link.
  bool lasting = false;
  /// Bytes to set aside for re-encoding it.
  std::uint64_t room = 0;
  static auto fields(auto& m) {
    return std::tie(m.data, m.unit, m.block, m.piece, m.pieces, m.chunk, m.lasting, m.room);
  }
};

/// Acknowledges one Panel.
struct Stored {
  DataId data = 0;
  static auto fields(auto& m) { return std::tie(m.data); }
};

/// A piece that a worker holds.
struct Origin {
  Peer holder;
  UnitId unit = 0;
  std::uint64_t piece = 0;
  /// In a parity panel.
  double weight = 1;
  static auto fields(auto& m) { return std::tie(m.holder, m.unit, m.piece, m.weight); }
};

/// Has a worker make a piece from what its peers hold: a copy of one origin, or parity of several.
struct Fetch {
  /// The piece, without its rows and labels.
  Panel header;
  /// The rows and columns of a parity panel. Both are 0 for a copy.
  std::uint64_t rows = 0;
  std::uint64_t cols = 0;
  std::vector<Origin> origins;
  Peer receiver;
  static auto fields(auto& m) { return std::tie(m.header, m.rows, m.cols, m.origins, m.receiver); }
};

/// Asks a peer for a piece. It answers with a PieceCopy, or stays silent if it cannot.
struct PieceRequest {
  std::uint64_t ticket = 0;
  DataId data = 0;
  UnitId unit = 0;
  std::uint64_t piece = 0;
  Peer receiver;
  static auto fields(auto& m) { return std::tie(m.ticket, m.data, m.unit, m.piece, m.receiver); }
};

struct PieceCopy {
  std::uint64_t ticket = 0;
  Panel piece;
  static auto fields(auto& m) { return std::tie(m.ticket, m.piece); }
};

/// Tells the master that a fetched piece has been stored.
struct Fetched {
  DataId data = 0;
  UnitId unit = 0;
  std::uint64_t piece = 0;
  static auto fields(auto& m) { return std::tie(m.data, m.unit, m.piece); }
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
