#pragma once

#include "lib/wire/terms.h"
#include "lib/wire/words.h"

namespace firstk {

// The messages by which workers pass on a round's operand, and sum its results. Each broadcast and
// each sum is an exchange, with a number that is larger than those before it.

/// How a vector of 8-byte words is cut into slabs of nearly equal length.
struct Cut {
  std::uint64_t words = 0;
  std::uint64_t slabs = 1;
  /// Of a sum.
  Element element = Element::float64;
  /// Whether the links are so slow that it pays to shorten the slabs: see Words.
  bool shortens = false;
  bool operator==(const Cut&) const = default;
  static auto fields(auto& m) { return std::tie(m.words, m.slabs, m.element, m.shortens); }

  [[nodiscard]] bool is_sane() const {
    return words <= physical_memory() / 8 && slabs > 0 && slabs <= std::uint64_t{1} << 22U &&
           element <= Element::float32;
  }
  [[nodiscard]] std::size_t numbers() const { return 8 * words / size_of(element); }
  /// Where a slab begins, and how long it is, in bytes.
  [[nodiscard]] std::size_t offset(std::size_t slab) const { return 8 * (slab * words / slabs); }
  [[nodiscard]] std::size_t size(std::size_t slab) const { return offset(slab + 1) - offset(slab); }
  [[nodiscard]] Words words_of(const Bytes& slab) const {
    return shortens ? Words::of(slab).shortened() : Words::of(slab);
  }
};

/// Tells an owner to whom it must pass the slabs that follow.
struct PassOn {
  std::uint64_t number = 0;
  std::vector<WorkerId> receivers;
  static auto fields(auto& m) { return std::tie(m.number, m.receivers); }
};

/// A part of an operand, which is a Block in its wire form. It goes from the master to an owner,
/// and from there to the other workers.
struct OperandSlab {
  std::uint64_t number = 0;
  Cut cut;
  std::uint64_t index = 0;
  Words words;
  /// The master's CRC32C of the slab, since a frame's checksum covers only one link.
  std::uint64_t checksum = 0;
  static auto fields(auto& m) { return std::tie(m.number, m.cut, m.index, m.words, m.checksum); }
};

/// An owner has received one more slab from the master.
struct SlabTaken {
  std::uint64_t number = 0;
  static auto fields(auto& m) { return std::tie(m.number); }
};

/// A result that a worker has kept, and its place in the sum: see TreeSum.
struct Addend {
  UnitId unit = 0;
  std::uint64_t first = 0;
  std::uint64_t span = 1;
  double weight = 1;
  static auto fields(auto& m) { return std::tie(m.unit, m.first, m.span, m.weight); }
};

/// Has a worker send its addends to the owners, and add up the slabs that it owns itself.
struct SumOrder {
  std::uint64_t number = 0;
  Cut cut;
  /// Slab i belongs to owner i modulo their count. One slab of each owner makes a row.
  std::vector<WorkerId> owners;
  /// All who have addends. `any_worker` stands for the master.
  std::vector<WorkerId> senders;
  std::vector<Addend> addends;
  /// How many rows an owner may send ahead of what it has received.
  std::uint64_t window = 1;
  /// Whether the round is still under way. The worker then only sends these addends, and a later
  /// order of the same number has the rest.
  bool is_early = false;
  static auto fields(auto& m) {
    return std::tie(m.number, m.cut, m.owners, m.senders, m.addends, m.window, m.is_early);
  }
};

/// One slab of the sum of some leaves of a TreeSum.
struct Subtotal {
  std::uint64_t first = 0;
  std::uint64_t span = 1;
  Words words;
  static auto fields(auto& m) { return std::tie(m.first, m.span, m.words); }
};

/// What one sender adds to a slab. From the owner to the master, it has one part: the total.
struct SumSlab {
  std::uint64_t number = 0;
  Cut cut;
  std::uint64_t index = 0;
  std::vector<Subtotal> parts;
  /// In a total, the bytes that the owner has received from its peers for it.
  std::uint64_t peer_bytes = 0;
  /// See SumOrder. The sender's last one says how many early ones the owner must have had.
  bool is_early = false;
  std::uint64_t early_ones = 0;
  static auto fields(auto& m) {
    return std::tie(m.number, m.cut, m.index, m.parts, m.peer_bytes, m.is_early, m.early_ones);
  }
};

/// One slab of each of `nodes`, which are those of a TreeSum.
SumSlab slab_of(const auto& nodes, std::uint64_t number, Cut cut, std::size_t index) {
  SumSlab slab{number, cut, index};
  for (const auto& [first, node] : nodes) {
    const Bytes values = node.sum.values.slice(cut.offset(index), cut.size(index));
    slab.parts.push_back({first, node.span, cut.words_of(values)});
  }
  return slab;
}

/// Asks what a worker is waiting for. The master sends it when an exchange is late.
struct ExchangePoll {
  std::uint64_t number = 0;
  static auto fields(auto& m) { return std::tie(m.number); }
};

/// Answers a poll. A worker that has the whole operand sends it unasked.
struct ExchangeStatus {
  std::uint64_t number = 0;
  bool has_operand = false;
  /// Of a broadcast the slabs, and of a sum the senders. Empty where the worker cannot tell.
  std::vector<std::uint64_t> lacking;
  static auto fields(auto& m) { return std::tie(m.number, m.has_operand, m.lacking); }
};

}  // namespace firstk
