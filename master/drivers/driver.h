#pragma once

#include "lib/wire/messages.h"

namespace firstk {

/// The master's side of some work that the workers do: the rounds, a parameter server, a team or an
/// audit. The master passes every event to each driver that is attached. A driver does no I/O and
/// reads no clock.
class Driver {
 public:
  virtual ~Driver() = default;

  /// Takes what is meant for it, and ignores the rest. May throw WireError, upon which the worker's
  /// link closes.
  virtual void on_message(WorkerId from, Message& message, Time now) = 0;
  virtual void on_joined(WorkerId /*worker*/, Time /*now*/) { on_change(); }
  virtual void on_lost(WorkerId worker, Time now) = 0;
  /// A worker has stored data or opened its port.
  virtual void on_change() {}
  /// Called after each batch of events. Returns when to call it again if nothing happens.
  virtual Time on_time(Time /*now*/) { return never; }
};

}  // namespace firstk
