#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <unordered_map>

#include "lib/wire/gate.h"
#include "worker/handshake.h"

namespace firstk {

/// A worker's links to other workers. They belong to the worker, and outlive its tasks.
///
/// Each link carries parcels one way: the sender dials when it first has something to say, and both
/// ends prove the secret as on a link to the master. Only heartbeats come back, by which the sender
/// notices a link that has gone silent.
///
/// Parcels travel on channels. Those of one channel arrive in order. A link holds only a few unsent
/// parcels, and the channels take turns to add more, so a bulk transfer cannot hold up the others.
class PeerLinks {
 public:
  /// Derive from it to send and receive on a channel. A parcel for a channel that is not open is
  /// dropped, and so are the unsent parcels of a channel that is destroyed.
  class Channel {
   public:
    Channel(PeerLinks& links, ChannelId id) : links_(links), id_(id) { links.channels_[id] = this; }
    Channel(const Channel&) = delete;
    Channel& operator=(const Channel&) = delete;
    virtual ~Channel() {
      withdraw();
      links_.channels_.erase(id_);
    }

    /// Does nothing for a peer that has not been introduced.
    void send(WorkerId to, Parcel::Content content);
    /// The master carries this channel's parcels for that peer from now on.
    void relay_to(WorkerId peer) { relayed_.insert(peer); }
    /// The channel hears when the link to that peer fails, as it does once it has sent to it.
    void watch(WorkerId peer) { watched_.insert(peer); }
    /// Drops the parcels that have not left yet.
    void withdraw() const { links_.withdraw(id_); }

    /// May throw WireError, upon which the link closes.
    virtual void on_parcel(WorkerId from, Parcel::Content content, Time now) = 0;
    /// Parcels to or from the peer may have been lost.
    virtual void on_peer_lost(WorkerId /*peer*/, const std::string& /*reason*/) {}

   private:
    friend class PeerLinks;

    PeerLinks& links_;
    ChannelId id_;
    std::set<WorkerId> relayed_;
    std::set<WorkerId> watched_;
  };

  struct Settings {
    WorkerId self = any_worker;
    /// The same for all workers of one job, and for no others.
    std::string key;
    /// Stands in for a peer's empty host.
    std::string master_host;
    /// Carries the parcels for a peer without a port.
    LinkId master_link = 0;
    Seconds heartbeat_interval = 1;
  };

  explicit PeerLinks(PeerOutbox& outbox) : outbox_(outbox) {}

  /// Call it once the worker's port is open, and before any event of a link.
  void open(Settings settings);
  [[nodiscard]] bool is_open() const { return gate_.has_value(); }
  [[nodiscard]] WorkerId self() const { return settings_.self; }

  void introduce(const Peer& peer);
  /// Does nothing where the peer has a link already, or no port.
  void dial(WorkerId to);
  /// These two are for a peer that has been introduced. A link counts for the second from the
  /// moment that it is dialled.
  [[nodiscard]] bool is_linked(WorkerId peer) const { return callees_.at(peer).trusted; }
  [[nodiscard]] bool has_link(WorkerId peer) const { return callees_.at(peer).link != 0; }
  /// Hands a parcel to its channel.
  void deliver(WorkerId from, Parcel parcel, Time now);
  /// Whether bytes have arrived since the last call.
  bool take_progress() { return std::exchange(progressed_, false); }

  // As in Node.
  void on_open(LinkId link, const std::string& address, Time now);
  void on_message(LinkId link, Message message, Time now);
  void on_partial(LinkId link) { progressed_ = progressed_ || callers_.contains(link); }
  void on_close(LinkId link, const std::string& reason);
  Time on_time(Time now);

 private:
  struct Callee {
    Peer peer;
    LinkId link = 0;
    bool trusted = false;
    Handshake handshake;
    /// Our own heartbeat intervals since it was dialled or last heard.
    int missed = 0;
    /// The parcels that the link has no room for yet. No queue in here is empty.
    std::map<ChannelId, std::deque<Parcel>> waiting;
    ChannelId last_turn = 0;
  };

  void send(WorkerId to, Parcel parcel);
  void withdraw(ChannelId channel);
  void fill_window(Callee& callee);
  void greet(Callee& callee, const Message& message);
  void admit(LinkId link, const Message& message);
  void relay(WorkerId to, Parcel parcel);
  void tell_of_loss(WorkerId peer, const std::string& reason, bool only_watchers);

  PeerOutbox& outbox_;
  Settings settings_;
  std::optional<Gate> gate_;
  std::map<ChannelId, Channel*> channels_;
  std::map<WorkerId, Callee> callees_;
  /// Has every callee for which parcels wait.
  std::set<WorkerId> backlogged_;
  std::map<LinkId, WorkerId> dialled_;
  std::unordered_map<LinkId, WorkerId> callers_;
  Time next_check_ = never;
  bool progressed_ = false;
};

}  // namespace firstk
