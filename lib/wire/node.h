#pragma once

#include <cstdint>
#include <string>

#include "lib/base/time.h"
#include "lib/wire/address.h"
#include "lib/wire/messages.h"

namespace firstk {

/// Names a connection. Never reused.
using LinkId = std::uint64_t;

/// Groups messages that go stale together.
struct Topic {
  enum class Kind : std::uint8_t { none, heartbeat, round, data, checkpoint, channel };
  Kind kind = Kind::none;
  /// Which data or channel.
  std::uint64_t number = 0;

  bool operator==(const Topic&) const = default;
};

inline constexpr Topic heartbeat_topic{Topic::Kind::heartbeat};
inline constexpr Topic checkpoint_topic{Topic::Kind::checkpoint};
inline constexpr Topic round_topic{Topic::Kind::round};

/// Where a Node's commands go: to sockets, or to the simulator. No call blocks or calls back, and
/// calls for a link that has closed do nothing.
class Outbox {
 public:
  virtual ~Outbox() = default;

  /// Messages on one link arrive in order.
  virtual void send(LinkId link, const Message& message, Topic topic) = 0;
  /// Drops the topic's messages that have not fully left, and lets go of the memory they borrow.
  virtual void withdraw(LinkId link, Topic topic) = 0;
  /// How many messages are waiting to leave.
  [[nodiscard]] virtual std::size_t unsent(LinkId /*link*/) const { return 0; }
  /// Lifts the handshake's limit on the size of messages from this link.
  virtual void trust(LinkId link) = 0;
  /// No on_close follows.
  virtual void close(LinkId link) = 0;
};

/// The Outbox of a worker, which can also link it to other workers.
class PeerOutbox : public Outbox {
 public:
  /// Accepts links from now on, on the address by which the link to the master leaves. Where that
  /// is loopback it uses `master_host` instead, and the host that it returns is empty.
  /// Throws InputError.
  virtual Address open_port(LinkId master, const std::string& master_host) = 0;

  /// Starts to dial. Either on_open or on_close follows.
  virtual LinkId call(const Address& address) = 0;
};

/// Why a link has ended.
struct Closure {
  enum class Cause : std::uint8_t { closed_by_peer, out_of_memory, other };

  Cause cause = Cause::closed_by_peer;
  std::string reason = "the connection closed";
};

/// The master or a worker, as a state machine: it does no I/O and reads no clock.
class Node {
 public:
  virtual ~Node() = default;

  virtual void on_open(LinkId link, const std::string& peer, Time now) = 0;
  /// May throw WireError, upon which the link closes.
  virtual void on_message(LinkId link, Message message, Time now) = 0;
  /// Part of a message has arrived.
  virtual void on_partial(LinkId link, Time now) = 0;
  virtual void on_close(LinkId link, const Closure& closure, Time now) = 0;

  /// Called after each batch of events. Returns when to call it again if nothing happens.
  virtual Time on_time(Time now) = 0;
};

/// Bytes on the wire, framing included.
struct Traffic {
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

}  // namespace firstk
