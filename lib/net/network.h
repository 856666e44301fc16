#pragma once

#include <memory>
#include <string>
#include <system_error>

#include "lib/wire/address.h"
#include "lib/wire/node.h"

namespace firstk {

/// Carries one Node's messages over TCP. Events reach the node only from inside `wait` and `dial`.
/// One thread at a time may use it; `wake` is the exception.
///
/// Links to other machines use TLS, and with FIRSTK_TLS=always so do those on loopback. A link
/// opens before its peer is authenticated, so the node decides how long and how many may stay
/// silent. On a link that it accepted, nothing leaves until the peer has spoken.
class Network : public PeerOutbox {
 public:
  static std::unique_ptr<Network> create();

  /// The node must stay alive for as long as `wait` or `dial` are called. Call this once and
  /// first. With an empty secret only loopback can be used. Throws InputError.
  virtual void attach(Node& node, const std::string& secret) = 0;

  /// Returns the address that it got: port 0 picks a free one. Many machines map their own name to
  /// loopback. With a secret that is fit for other machines, that name stands for every address.
  /// Throws InputError.
  virtual Address listen(const Address& address) = 0;

  /// Has `open_port` listen on every address of this machine, and answer with this host. A port of
  /// 0 picks a free one.
  virtual void advertise(const Address& address) = 0;

  /// Why a connection could not be accepted since the last call, if that has happened.
  virtual std::error_code take_accept_error() = 0;

  /// Tries at least once, and again until `patience` has passed. Throws RunError, or InputError
  /// where the address needs a secret. A peer with another secret answers with a Refusal.
  virtual void dial(const Address& address, Seconds patience) = 0;

  /// Delivers a batch of events. With none at hand it waits for one, at most until `until`.
  virtual void wait(Time until) = 0;

  /// Ends the current or the next `wait`.
  virtual void wake() = 0;

  [[nodiscard]] virtual Traffic traffic() const = 0;
};

}  // namespace firstk
