#pragma once

#include <cstdint>
#include <memory>

#include "lib/net/address.h"
#include "lib/wire/node.h"

namespace firstk {

/// Carries one Node's messages over TCP. Events reach the node only from inside `wait` and `dial`.
/// One thread at a time may use it; `wake` is the exception.
class Network : public Outbox {
 public:
  static std::unique_ptr<Network> create();

  /// The node must stay alive for as long as `wait` or `dial` are called.
  virtual void attach(Node& node) = 0;

  enum class Reach : std::uint8_t { loopback_only, anywhere };

  /// Returns the address that it got: port 0 picks a free one. Throws InputError.
  virtual Address listen(const Address& address, Reach reach) = 0;

  /// Tries at least once, and again until `patience` has passed. Throws RunError.
  virtual void dial(const Address& address, Seconds patience) = 0;

  /// Delivers a batch of events. With none at hand it waits for one, at most until `until`.
  virtual void wait(Time until) = 0;

  /// Ends the current or the next `wait`.
  virtual void wake() = 0;

  [[nodiscard]] virtual Traffic traffic() const = 0;
};

}  // namespace firstk
