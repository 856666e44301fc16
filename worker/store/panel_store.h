#pragma once

#include <algorithm>
#include <any>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "lib/wire/frame.h"
#include "lib/wire/messages.h"

namespace firstk {

inline std::uint32_t checksum_of(const Panel& piece) {
  Crc32c crc;
  for (const Bytes& part : {piece.block.values, piece.block.columns, piece.block.offsets})
    crc.add(part.view());
  if (piece.chunk) {
    crc.add(std::as_bytes(std::span(&piece.chunk->coefficient, 1)));
    crc.add(piece.chunk->labels.view());
    crc.add(piece.chunk->weights.view());
  }
  return crc.value();
}

/// The panels that a worker holds.
class PanelStore {
 public:
  struct Held {
    std::vector<Panel> pieces;
    /// For each piece, taken on its arrival. See `checksum_all_panels`.
    std::vector<std::uint32_t> checksums;
    /// Whether any work has asked for it.
    bool used = false;
    Time arrival = 0;
    /// What the unit's work keeps from one round to the next.
    std::any state;
    /// See Panel::room.
    Buffer room;

    [[nodiscard]] bool complete() const { return pieces.size() >= pieces[0].pieces; }

    template <class State>
    State& kept() {
      auto* found = std::any_cast<State>(&state);
      return found != nullptr ? *found : state.emplace<State>();
    }
  };

  /// Otherwise only the chunks of training data get a checksum.
  void checksum_all_panels(bool all) { checksums_all_ = all; }

  void add(Panel piece, Time now) {
    std::shared_ptr<Held>& held = shares_[piece.data][piece.unit];
    if (!held || held->complete()) held = std::make_shared<Held>();
    if (piece.room > 0 && piece.room <= physical_memory()) {
      // The kernel takes longer to clear new pages than a re-encoding takes to fill them, and a
      // round should not wait for that.
      held->room = Buffer(piece.room);
      std::fill_n(held->room.data(), piece.room, std::byte{0});
    }
    if (piece.chunk && piece.pieces == 1)
      unit_of_chunk_[piece.data][piece.chunk->number] = piece.unit;
    held->checksums.push_back(piece.chunk || checksums_all_ ? checksum_of(piece) : 0);
    held->pieces.push_back(std::move(piece));
    held->arrival = now;
  }

  void drop(const Drop& drop) {
    for (const UnitId unit : drop.units) shares_[drop.data].erase(unit);
    if (!drop.units.empty()) return;
    shares_.erase(drop.data);
    unit_of_chunk_.erase(drop.data);
  }

  /// Drops all but the whole, lasting panels, and lists those.
  std::vector<Holding> keep_lasting() {
    std::vector<Holding> holdings;
    for (auto& [data, share] : shares_) {
      std::erase_if(share, [](const auto& held) {
        return !held.second->complete() || !held.second->pieces[0].lasting;
      });
      if (share.empty()) continue;
      holdings.push_back({data});
      for (const auto& [unit, held] : share) holdings.back().units.push_back(unit);
    }
    return holdings;
  }

  /// Null until all pieces of the unit's panel have arrived.
  [[nodiscard]] std::shared_ptr<Held> find(DataId data, UnitId unit) const {
    const auto share = shares_.find(data);
    if (share == shares_.end()) return nullptr;
    const auto found = share->second.find(unit);
    if (found == share->second.end() || !found->second->complete()) return nullptr;
    found->second->used = true;
    return found->second;
  }

  /// Null unless the chunk is held as a unit of its own.
  [[nodiscard]] const Panel* find_chunk(DataId data, std::uint64_t number) const {
    const auto units = unit_of_chunk_.find(data);
    if (units == unit_of_chunk_.end() || !units->second.contains(number)) return nullptr;
    const std::shared_ptr<Held> held = find(data, units->second.at(number));
    return held ? held->pieces.data() : nullptr;
  }

  struct UsedChunk {
    Panel piece;
    std::uint32_t checksum = 0;
  };

  [[nodiscard]] std::vector<UsedChunk> used_chunks(DataId data) const {
    std::vector<UsedChunk> chunks;
    if (!shares_.contains(data)) return chunks;
    for (const auto& [unit, held] : shares_.at(data)) {
      for (std::size_t i = 0; held->used && i < held->pieces.size(); ++i) {
        if (held->pieces[i].chunk) chunks.push_back({held->pieces[i], held->checksums[i]});
      }
    }
    return chunks;
  }

 private:
  bool checksums_all_ = false;
  std::unordered_map<DataId, std::unordered_map<std::uint64_t, UnitId>> unit_of_chunk_;
  std::unordered_map<DataId, std::unordered_map<UnitId, std::shared_ptr<Held>>> shares_;
};

}  // namespace firstk
