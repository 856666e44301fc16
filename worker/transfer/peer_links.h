#pragma once

#include <map>
#include <unordered_map>

#include "lib/wire/gate.h"
#include "worker/handshake.h"

namespace firstk {

/// A worker's links to other workers. Each carries messages one way: the sender dials when it first
/// has something to say, and both ends prove the secret as on a link to the master. Only heartbeats
/// come back, by which the sender notices a link that has gone silent.
class PeerLinks {
 public:
  class Listener {
   public:
    virtual ~Listener() = default;
    /// May throw WireError, upon which the link closes.
    virtual void on_peer_message(WorkerId from, Message message, Time now) = 0;
    /// Messages to or from the peer may have been lost.
    virtual void on_peer_lost(WorkerId peer, const std::string& reason, Time now) = 0;
  };

  struct Settings {
    WorkerId self = 0;
    /// The same for all workers of one job, and for no others.
    std::string key;
    /// Stands in for a peer's empty host.
    std::string master_host;
    /// Carries the segments for a peer without a port.
    LinkId master_link = 0;
    Seconds heartbeat_interval = 1;
  };

  PeerLinks(PeerOutbox& outbox, Settings settings, Listener& listener);

  [[nodiscard]] WorkerId self() const { return settings_.self; }

  void introduce(const Peer& peer);
  /// Does nothing for a peer that has not been introduced.
  void send(WorkerId to, Message message);
  /// Drops what has not left yet.
  void withdraw();
  /// Whether bytes have arrived since the last call.
  bool take_progress() { return std::exchange(progressed_, false); }

  // As in Node.
  void on_open(LinkId link, const std::string& address, Time now);
  void on_message(LinkId link, Message message, Time now);
  void on_partial(LinkId link) { progressed_ = progressed_ || callers_.contains(link); }
  void on_close(LinkId link, const std::string& reason, Time now);
  Time on_time(Time now);

 private:
  struct Callee {
    Peer peer;
    LinkId link = 0;
    bool trusted = false;
    Handshake handshake;
    /// Our own heartbeat intervals since it was dialled or last heard.
    int missed = 0;
    std::vector<Message> waiting;
  };

  void greet(Callee& callee, const Message& message) const;
  void admit(LinkId link, const Message& message);
  void hang_up(Callee& callee);

  PeerOutbox& outbox_;
  Settings settings_;
  Listener& listener_;
  Gate gate_;
  std::map<WorkerId, Callee> callees_;
  std::unordered_map<LinkId, WorkerId> dialled_;
  std::unordered_map<LinkId, WorkerId> callers_;
  Time next_check_ = 0;
  bool progressed_ = false;
};

}  // namespace firstk
