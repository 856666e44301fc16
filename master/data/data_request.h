#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "codes/rows/placement.h"
#include "lib/wire/input_messages.h"

namespace firstk {

/// Reads or codes one piece of a unit's panel from the input, and may be asked for it again. It
/// fills in only the content.
using PanelMaker = std::function<Panel(const Unit&, std::size_t piece)>;

/// When the panels of spare units are sent. One that a round asks for always goes at once.
enum class Spares : std::uint8_t {
  at_once,
  /// During the rounds, at a part of the speed at which the other panels went.
  in_background,
};

/// The bytes of one stored value. In a sparse matrix, that includes its column number.
inline std::size_t bytes_per_entry(const Shape& shape) {
  return size_of(shape.element) + (shape.sparse ? sizeof(std::uint32_t) : 0);
}

/// What a piece holds, as far as it takes to fetch it from other workers.
struct PieceContent {
  /// Pieces with the same number hold the same rows.
  std::uint64_t number = 0;
  std::size_t bytes = 0;
  /// Its labels and weights are left empty.
  std::optional<Chunk> chunk;
  /// Of a parity panel: its weight for each plain panel of the stripe, and its columns.
  std::span<const double> parity;
  std::size_t cols = 0;
};

struct DataRequest {
  Placement placement;
  PanelMaker make_panel;
  /// Null where no piece can be made from others.
  std::function<PieceContent(const Unit&, std::size_t piece)> content_of;
  /// The memory that a worker needs: so much for each stored value, and `other_bytes` once.
  double bytes_per_entry = 8;
  double other_bytes = 0;
  Spares spares = Spares::at_once;
  /// A fingerprint of the panels. Workers keep data that has one when their master dies, so that a
  /// resumed job need not send it again.
  std::optional<DataId> key;
  /// Whether one more copy may be added while stragglers are seen.
  bool may_add_copies = false;
  /// Whether a worker that takes over a panel may fetch it, even on the master's own machine.
  bool heals_from_peers = false;
  /// False where the scheme counts on certain workers to hold certain units. See spread_over_hosts.
  bool may_follow_hosts = true;
  /// The worker that has read each run of the rows, and so takes the place that the scheme has
  /// given to the worker of that number. Empty where that is the same one.
  std::vector<WorkerId> owners;
  /// Set where the workers read the input. It says where a piece's rows are, and `make_panel` gives
  /// only its header.
  std::function<Load(const Unit&, std::size_t piece)> make_load;

  // A job leaves these to ResidentData.

  /// Whether the master sends each row once, and the workers fetch all copies and parity.
  bool is_sent_once = false;
  /// Whether the workers are on other machines than the master.
  bool crosses_links = false;
  /// See Magnification.
  double magnification = 1;
};

}  // namespace firstk
