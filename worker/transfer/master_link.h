#pragma once

#include "lib/wire/node.h"

namespace firstk {

/// A worker's link to its master.
struct MasterLink {
  Outbox& outbox;
  LinkId id = 0;

  void send(const Message& message, Topic topic = {}) const { outbox.send(id, message, topic); }
  void withdraw(Topic topic) const { outbox.withdraw(id, topic); }
};

}  // namespace firstk
