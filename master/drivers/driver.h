#pragma once

#include <variant>

#include "lib/wire/messages.h"

namespace firstk {

/// The master's side of a scheme that has no common round, or whose workers talk to each other.
class Driver {
 public:
  virtual ~Driver() = default;

  /// May throw WireError, upon which the worker's link closes.
  virtual void on_message(WorkerId from, Message message, Time now) = 0;
  virtual void on_lost(WorkerId worker) = 0;
  /// A worker has joined, stored data or opened its port.
  virtual void on_change() = 0;
  /// Called after each batch of events. Returns when to call it again if nothing happens.
  virtual Time on_time(Time now) = 0;
};

inline bool is_for_conductor(const Message& message) {
  return std::holds_alternative<Push>(message) || std::holds_alternative<StepsDone>(message) ||
         std::holds_alternative<Unreachable>(message) || std::holds_alternative<Relay>(message) ||
         std::holds_alternative<AuditAnswer>(message);
}

}  // namespace firstk
