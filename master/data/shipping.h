#pragma once

#include <deque>
#include <map>
#include <set>

#include "lib/wire/messages.h"
#include "master/data/origins.h"
#include "master/data/turns.h"

namespace firstk {

/// Gets the pieces of some placed data to their workers. A piece is made only as its worker takes
/// it, so a slow worker holds up nobody and costs little memory.
///
/// Where the data is sent once, the first worker to take some rows gets them from the master. The
/// pieces that can be made from those are deferred until they have arrived, and then fetched.
///
/// Invariant: the master sends every piece that is not fetched in time. A deferral ends shortly
/// after the rows should all have arrived, and each fetch has a deadline.
class Shipping {
 public:
  /// `request` must outlive it.
  Shipping(DataId id, DataRequest& request);

  /// Takes in the workers and units that the placement has gained.
  void grow();
  /// The worker holds nothing, and gets all its units that are not retired.
  void start_over(WorkerId worker);
  /// The unit's worker has it already.
  void adopt(UnitId id);
  /// The unit is to be sent, after what is queued.
  void queue(UnitId id);
  /// The unit is queued in a round, so its panel goes before those that are not.
  void hurry(UnitId id);
  /// Its worker is told to drop it. Returns false, and keeps it, while it has pieces in flight.
  bool retire(UnitId id);

  struct Delivery {
    WorkerId worker = 0;
    /// A Panel, a Load or a Fetch.
    Message message;
    /// Of the piece.
    std::size_t bytes = 0;
  };
  /// What to send next. The workers take turns, if they are open and do not have too much on the
  /// way. One that is not open is passed over until it is woken.
  std::optional<Delivery> next_delivery(PeerView& peers, Time now);
  void wake(WorkerId worker) { ready_.add(worker); }
  /// Call it when a round starts. From the first call on, the spare panels are sent too.
  void start_background(Time now);
  [[nodiscard]] bool in_use() const { return background_due_ != never; }
  /// When there may next be a delivery.
  [[nodiscard]] Time delivery_due(Time now) const;

  /// Throws WireError where nothing is on the way.
  void on_stored(WorkerId worker, Time now);
  struct Transfer {
    /// Of the piece, and of all that the worker has fetched for it.
    std::size_t bytes = 0;
    std::size_t moved = 0;
  };
  /// Both figures are 0 where that fetch has been given up.
  Transfer on_fetched(WorkerId worker, PieceId piece);
  void on_lost(WorkerId worker);
  /// A port has opened, or a link has come up or failed.
  void on_link_news();
  /// Queues again what has waited for peers too long.
  void give_up_on_peers(Time now);
  /// When to call that next.
  [[nodiscard]] Time patience_ends() const {
    return std::min(first_deadline_, deferred_.empty() ? never : end_of_deferrals());
  }

  [[nodiscard]] bool arrived(UnitId id) const {
    return ledger_.count(id, PieceLedger::State::stored) == unit(id).pieces;
  }
  /// Whether the worker has all but what is sent in the background.
  [[nodiscard]] bool complete(WorkerId worker) const;
  [[nodiscard]] double fraction_stored() const;
  [[nodiscard]] bool is_fetching() const { return !fetching_.empty(); }
  /// Of the master's link, at its best so far. `never` until a panel has arrived.
  [[nodiscard]] Seconds seconds_per_byte() const { return quickest_per_byte_; }
  [[nodiscard]] Seconds time_to_send(double bytes) const;

 private:
  using State = PieceLedger::State;

  struct Sent {
    PieceId piece;
    std::size_t bytes = 0;
    Time time = 0;
  };

  /// A piece may stand in several of these queues. It leaves each once it is no longer unsent.
  struct Feed {
    std::deque<PieceId> urgent;
    std::deque<PieceId> rest;
    /// Pieces whose origins may just have arrived.
    std::deque<PieceId> fetchable;
    std::deque<Sent> on_the_way;
    std::size_t bytes_on_the_way = 0;
    std::size_t bytes_in_fetches = 0;
  };

  struct Fetching {
    std::vector<WorkerId> holders;
    Transfer size;
    Time deadline = 0;
  };

  [[nodiscard]] const Unit& unit(UnitId id) const { return request_.placement.units[id]; }
  [[nodiscard]] bool is_due(PieceId piece) const {
    return !unit(piece.unit).retired && ledger_.state(piece) == State::unsent;
  }
  /// Whether the unit belongs to the first placement of data that is sent once.
  [[nodiscard]] bool is_shared(UnitId id) const {
    return request_.is_sent_once && id < original_units_;
  }
  [[nodiscard]] double bytes_of(UnitId id) const {
    return request_.bytes_per_entry * static_cast<double>(unit(id).entries);
  }
  /// Whether the unit is a spare that the master sends to its own machine.
  [[nodiscard]] bool can_wait(UnitId id) const;
  [[nodiscard]] bool in_background(UnitId id) const;
  [[nodiscard]] bool may_fetch(PieceId piece, bool is_urgent) const;
  /// The bytes that may be unconfirmed by one worker.
  [[nodiscard]] std::size_t window() const;
  [[nodiscard]] Time end_of_deferrals() const;
  /// Until the background goes on, once a piece of this unit has left.
  [[nodiscard]] Seconds pause_after(UnitId id, std::size_t bytes) const;

  std::optional<Delivery> next_fetch(Feed& feed, PeerView& peers, Time now);
  std::optional<Delivery> next_in(std::deque<PieceId>& queue, bool is_urgent, PeerView& peers,
                                  Time now);
  std::optional<Delivery> next_for(WorkerId worker, PeerView& peers, Time now);
  [[nodiscard]] Panel header_of(PieceId piece, Panel content) const;
  Delivery send(PieceId piece, Time now);
  Delivery fetch(PieceId piece, OriginSearch found, PeerView& peers, Time now);
  /// Tells the schedules what it would cost to use the unit before it has arrived.
  void note_wait(UnitId id);
  void note_arrival(PieceId piece);
  void offer(PieceId piece);
  void requeue(PieceId piece);
  /// Gives up these fetches, and queues their pieces again.
  void recall(const std::function<bool(PieceId, const Fetching&)>& which);

  DataId id_;
  DataRequest& request_;
  std::size_t original_units_;
  PieceLedger ledger_;
  std::vector<Feed> feeds_;
  std::map<PieceId, Fetching> fetching_;
  /// No fetch is overdue before this.
  Time first_deadline_ = never;
  /// Units that a round has asked for, until they have arrived.
  std::set<UnitId> hurried_;
  /// Pieces whose fetch has failed.
  std::set<PieceId> by_master_;
  /// Pieces that have left their queues to wait for their origins, and those that lack only a link.
  std::vector<PieceId> deferred_;
  std::set<PieceId> unlinked_;

  /// Of the first delivery.
  Time start_ = never;
  double bytes_stored_ = 0;
  Seconds quickest_per_byte_ = never;
  /// Of one worker's link, where the workers load the pieces. It starts at that of a slow one.
  Seconds load_per_byte_ = 1e-7;
  Time background_due_ = never;
  /// The workers that may have a panel to take, and those whose next one is for the background.
  Turns ready_;
  Turns held_back_;
};

}  // namespace firstk
