#include "worker/store/panel_store.h"

#include <algorithm>

#include "lib/wire/frame.h"
#include "lib/wire/wire_error.h"

namespace firstk {

std::uint32_t checksum_of(const Panel& piece) {
  Crc32c crc;
  for (const Bytes& part : {piece.block.values, piece.block.columns, piece.block.offsets})
    crc.add(part.view());
  if (piece.chunk) {
    crc.add(std::as_bytes(std::span(&piece.chunk->coefficient, 1)));
    for (const Bytes* array : Examples::arrays(*piece.chunk)) crc.add(array->view());
  }
  return crc.value();
}

void PanelStore::add(Panel piece, Time now) {
  constexpr std::size_t most_pieces = std::size_t{1} << 22U;
  if (piece.piece >= piece.pieces || piece.pieces > most_pieces)
    throw WireError("a piece does not fit its panel");
  std::shared_ptr<Held>& held = shares_[piece.data][piece.unit];
  if (!held || held->pieces.size() != piece.pieces || piece.pieces == 1) {
    held = std::make_shared<Held>();
    held->pieces.resize(piece.pieces);
    held->checksums.resize(piece.pieces);
    held->has_piece.resize(piece.pieces);
    held->missing = piece.pieces;
  }
  // The master may have given up on a fetch that then succeeded.
  if (held->has_piece[piece.piece]) return;
  if (piece.room > 0 && piece.room <= physical_memory()) {
    // The kernel takes longer to clear new pages than a re-encoding takes to fill them, and a
    // round should not wait for that.
    held->room = Buffer(piece.room);
    std::fill_n(held->room.data(), piece.room, std::byte{0});
  }
  if (piece.chunk && piece.pieces == 1)
    unit_of_chunk_[piece.data][piece.chunk->number] = piece.unit;
  const std::size_t index = piece.piece;
  held->checksums[index] = checksum_to_keep(piece);
  held->pieces[index] = std::move(piece);
  held->has_piece[index] = true;
  --held->missing;
  held->arrival = now;
}

const Panel* PanelStore::find_intact(DataId data, UnitId unit, std::size_t piece) const {
  const auto share = shares_.find(data);
  if (share == shares_.end() || !share->second.contains(unit)) return nullptr;
  const Held& held = *share->second.at(unit);
  if (piece >= held.pieces.size() || !held.has_piece[piece]) return nullptr;
  const Panel& found = held.pieces[piece];
  return checksum_to_keep(found) == held.checksums[piece] ? &found : nullptr;
}

void PanelStore::drop(const Drop& drop) {
  for (const UnitId unit : drop.units) shares_[drop.data].erase(unit);
  if (!drop.units.empty()) return;
  shares_.erase(drop.data);
  unit_of_chunk_.erase(drop.data);
}

std::vector<Holding> PanelStore::keep_lasting() {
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

std::shared_ptr<PanelStore::Held> PanelStore::find(DataId data, UnitId unit) const {
  const auto share = shares_.find(data);
  if (share == shares_.end()) return nullptr;
  const auto found = share->second.find(unit);
  if (found == share->second.end() || !found->second->complete()) return nullptr;
  found->second->used = true;
  return found->second;
}

const Panel* PanelStore::find_chunk(DataId data, std::uint64_t number) const {
  const auto units = unit_of_chunk_.find(data);
  if (units == unit_of_chunk_.end() || !units->second.contains(number)) return nullptr;
  const std::shared_ptr<Held> held = find(data, units->second.at(number));
  return held ? held->pieces.data() : nullptr;
}

std::vector<PanelStore::UsedChunk> PanelStore::used_chunks(DataId data) const {
  std::vector<UsedChunk> chunks;
  if (!shares_.contains(data)) return chunks;
  for (const auto& [unit, held] : shares_.at(data)) {
    for (std::size_t i = 0; held->used && i < held->pieces.size(); ++i) {
      if (held->pieces[i].chunk) chunks.push_back({held->pieces[i], held->checksums[i]});
    }
  }
  return chunks;
}

}  // namespace firstk
