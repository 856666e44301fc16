#pragma once

#include "master/exchange/peer_mesh.h"

namespace firstk {

/// The workers that exchange a round's vectors among themselves. The master serves any others.
struct Route {
  std::vector<WorkerId> members;
  /// Those of the members that own slabs. Each has working links with every member.
  std::vector<WorkerId> owners;
  /// Sidelined workers that may become members if they wake. Each has links with every owner.
  std::set<WorkerId> latecomers;
};

/// Decides whether a round's vectors go by way of the workers, and of which. It learns the links'
/// speed from the exchanges, and sidelines for a while a worker that has held one up.
class Router final : public Driver {
 public:
  Router(const PeerMesh& mesh, Membership& members, const Settings& settings, Recorder& recorder)
      : mesh_(mesh), members_(members), settings_(settings), recorder_(recorder) {}

  /// Whether there are enough remote workers for any route.
  [[nodiscard]] bool has_peers() const { return count_peers() > 0; }
  /// Whether a vector of this size is likely to travel sooner by way of the workers.
  [[nodiscard]] bool pays_for(double bytes, Time now) const;
  /// The route has no members where too few workers can reach each other.
  Route plan(const std::set<WorkerId>& excluded, Time now);
  [[nodiscard]] bool is_sidelined(WorkerId worker, Time now) const;
  [[nodiscard]] std::set<WorkerId> sidelined(Time now) const;
  /// Whether it has been blamed since it was last a member of a route.
  [[nodiscard]] bool is_blamed(WorkerId worker) const {
    return records_.contains(worker) && records_.at(worker).rounds_since == 0;
  }

  /// How long one link takes for so many bytes.
  [[nodiscard]] Seconds time_for(double bytes) const { return bytes * per_byte_; }
  [[nodiscard]] Seconds round_trip() const;
  /// How long the last round that ended in a sum took without its exchanges, or `never`.
  [[nodiscard]] Seconds time_of_computing() const { return computing_; }
  /// When the worker's link should have carried its early addends.
  [[nodiscard]] Time sends_until(WorkerId worker) const {
    return sending_.contains(worker) ? sending_.at(worker) : -never;
  }
  /// For a vector that counts as `bytes` long.
  [[nodiscard]] Cut cut(std::size_t words, double bytes, std::size_t owners) const;
  /// How many rows of slabs keep the links busy, where a row has so many bytes.
  [[nodiscard]] std::size_t window(double row_bytes) const;

  void note_speed(Seconds per_byte) { per_byte_ = per_byte; }
  void note_round_trip(Seconds seconds) { round_trip_ = std::min(round_trip_, seconds); }
  void note_computing(Seconds seconds) { computing_ = seconds; }
  void note_sending(WorkerId worker, double bytes, Time now) {
    const Time from = std::max(sends_until(worker), now);
    sending_[worker] = from + time_for(bytes);
  }
  /// The worker has held up an exchange, which has wasted so much time.
  void blame(WorkerId worker, Seconds wasted, Time now);
  /// An exchange has stalled or was slower than the master would have been, through no single
  /// worker's fault. No route pays for a while.
  void rest(Seconds wasted, Time now);

  void on_message(WorkerId from, Message& message, Time now) override;
  void on_lost(WorkerId worker, Time /*now*/) override { records_.erase(worker); }

 private:
  struct Record {
    /// How often it has been blamed, with hardly a good round in between.
    int strikes = 0;
    int rounds_since = 0;
    /// It stays sidelined until then, and until it has shown that it is not frozen.
    Time until = 0;
    bool has_answered = false;
  };

  /// The remote workers, or 0 where they are too few.
  [[nodiscard]] std::size_t count_peers() const;
  void count_round(WorkerId member);

  const PeerMesh& mesh_;
  Membership& members_;
  const Settings& settings_;
  Recorder& recorder_;
  Seconds per_byte_ = 1e-9;
  Seconds round_trip_ = never;
  Seconds computing_ = never;
  std::map<WorkerId, Record> records_;
  std::map<WorkerId, Time> sending_;
  Seconds rest_ = 0;
  Time rest_until_ = -never;
};

}  // namespace firstk
