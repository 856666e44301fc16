#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <map>
#include "codes/rows/placement.h"
#include "lib/wire/messages.h"
#include "master/data/straggler_watch.h"
#include "master/data/turns.h"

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

struct DataRequest {
  Placement placement;
  PanelMaker make_panel;
  /// The memory that a worker needs: so much for each stored value, and `other_bytes` once.
  double bytes_per_entry = 8;
  double other_bytes = 0;
  Spares spares = Spares::at_once;
  /// A fingerprint of the panels. Workers keep data that has one when their master dies, so that a
  /// resumed job need not send it again.
  std::optional<DataId> key;
  /// Whether a worker that takes over a chunk may fetch it from a peer that holds a copy.
  bool may_fetch = false;
  /// Whether the spare copies are fetched too, as soon as their originals have arrived. A job
  /// leaves this to ResidentData.
  bool fetches_copies = false;
  /// Whether one more copy may be added while stragglers are seen.
  bool may_add_copies = false;
};

/// Data that lives on the workers: where it belongs, and how much of it has got there. Panels are
/// made only as a worker takes them, so a slow worker holds up nobody and costs little memory.
class PlacedData {
 public:
  PlacedData(DataId id, DataRequest request, Time now);

  [[nodiscard]] Placement& placement() { return request_.placement; }
  /// Each worker's seconds per entry in the last round: see Backlog.
  [[nodiscard]] std::vector<double>& rates() { return rates_; }
  [[nodiscard]] double bytes_for(WorkerId worker, bool with_later_copies = true) const;
  /// Whether it has copies against stragglers, which it gives up where memory is short.
  [[nodiscard]] bool is_reinforced() const { return !stragglers_.speeds().empty(); }

  /// The worker is a new process, or has a new link, and is taken to hold nothing.
  void start_over(WorkerId worker);
  /// The worker has kept these units from an earlier link, so they are not sent again. Returns
  /// those that now belong to another worker, which it should drop.
  std::vector<UnitId> adopt(WorkerId worker, std::span<const UnitId> units);
  /// The unit is queued in a round, so its panel goes before those that are not.
  void hurry(UnitId id);

  /// Starts to send what workers with this much memory should hold; 0 marks an absent one.
  /// Copies against stragglers are added only up to `free_memory`.
  void adapt_to(std::span<const double> memory, std::span<const double> free_memory);
  /// Takes what each worker has done in a round. Returns whether it is time to adapt.
  bool observe(std::span<const Effort> efforts, Seconds seconds);
  struct Settled {
    /// Whether a lost worker's panels have been copied.
    bool healed = false;
    std::vector<UnitId> retired;
  };
  /// Switches to the placement that `adapt_to` chose, once all its panels have arrived. Until then
  /// it does nothing. Call it only between rounds.
  Settled settle();

  /// Null for a worker that other workers cannot dial yet.
  using FindPeer = std::function<const Peer*(WorkerId)>;
  struct Delivery {
    WorkerId worker = 0;
    /// A Panel or a Fetch.
    Message message;
    std::size_t bytes = 0;
  };
  /// The panel to send next. The workers take turns, if they are `open` and do not have too much
  /// on the way. One that is not open is passed over until it is woken.
  std::optional<Delivery> next_delivery(const std::function<bool(WorkerId)>& open,
                                        const FindPeer& find_peer, Time now);
  void wake(WorkerId worker) { ready_.add(worker); }
  /// Call it when a round starts. From the first call on, the spare panels are sent too.
  void start_background(Time now) {
    if (!in_use()) background_due_ = now;
  }
  [[nodiscard]] bool in_use() const { return background_due_ != never; }
  /// When there may next be a delivery.
  [[nodiscard]] Time delivery_due(Time now) const {
    if (!ready_.empty()) return now;
    return held_back_.empty() ? never : background_due_;
  }
  /// Throws WireError where nothing is on the way.
  void on_stored(WorkerId worker, Time now);
  /// Returns the panel's bytes, or 0 where that fetch has been given up.
  std::size_t on_fetched(WorkerId worker, UnitId id);
  /// Sends from the input what peers have not delivered in time, and from then on fetches nothing.
  /// Returns when the next fetch is overdue.
  Time give_up_late_fetches(Time now);

  /// Whether the worker has all but what comes in the background.
  [[nodiscard]] bool complete(WorkerId worker) const;
  [[nodiscard]] bool arrived(UnitId id) const { return pieces(id).stored == unit(id).pieces; }
  [[nodiscard]] double fraction_stored() const;
  [[nodiscard]] bool is_fetching() const { return !fetching_.empty(); }
  /// Of the master's link, at its best so far. `never` until a panel has arrived.
  [[nodiscard]] Seconds seconds_per_byte() const { return quickest_per_byte_; }

 private:
  struct OnTheWay {
    UnitId unit = 0;
    std::size_t bytes = 0;
  };

  struct Feed {
    std::deque<UnitId> urgent;
    std::deque<UnitId> rest;
    /// Spare copies whose originals have just arrived. They are in `rest` too.
    std::deque<UnitId> fetchable;
    std::deque<OnTheWay> on_the_way;
    std::size_t bytes_on_the_way = 0;
  };

  struct Fetching {
    WorkerId holder = 0;
    std::size_t bytes = 0;
    Time deadline = 0;
  };
  struct Pieces {
    std::size_t sent = 0;
    std::size_t stored = 0;
  };

  [[nodiscard]] const Unit& unit(UnitId id) const { return request_.placement.units[id]; }
  [[nodiscard]] Pieces pieces(UnitId id) const {
    return id < pieces_.size() ? pieces_[id] : Pieces{};
  }
  [[nodiscard]] bool in_background(UnitId id) const;
  std::optional<Delivery> next_for(WorkerId worker, const FindPeer& find_peer, Time now);
  Delivery send_piece(UnitId id);
  [[nodiscard]] bool is_fetched_copy(UnitId id) const;
  std::optional<Delivery> try_to_fetch(UnitId id, const FindPeer& find_peer, Time now);
  /// Gives up these fetches, and queues their units again.
  void recall_fetches(const std::function<bool(UnitId, const Fetching&)>& which);
  [[nodiscard]] Seconds time_to_send(std::size_t bytes) const;
  void grow(std::size_t workers);

  DataId id_;
  DataRequest request_;
  std::vector<Unit> original_;
  std::vector<double> rates_;
  std::vector<Feed> feeds_;
  /// Invariant: stored <= sent <= Unit::pieces. A unit that is being fetched counts as sent.
  std::vector<Pieces> pieces_;
  std::map<UnitId, Fetching> fetching_;
  bool has_given_up_fetching_ = false;

  /// The units to use once they have arrived, and whether each is spare. Empty when settled.
  std::vector<std::pair<UnitId, bool>> target_;
  bool healing_ = false;
  StragglerWatch stragglers_;

  Time start_;
  double bytes_stored_ = 0;
  Seconds quickest_per_byte_ = never;
  Time background_due_ = never;
  /// The workers that may have a panel to take, and those whose next one is for the background.
  Turns ready_;
  Turns held_back_;
};

}  // namespace firstk
