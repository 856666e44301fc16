#pragma once

#include <map>
#include <optional>
#include <string>

#include "master/membership/membership.h"

namespace firstk {

/// Where the workers accept links from each other. No port is opened until one is looked up.
class PeerDirectory {
 public:
  PeerDirectory(Membership& members, const Settings& settings);

  /// Null for a worker that is absent or has not answered yet. Asks it, the first time. The port
  /// is 0 for one that could not open any.
  const Peer* find(WorkerId worker);

  void on_answer(WorkerId worker, Peer peer);
  void forget(WorkerId worker) { peers_.erase(worker); }

  /// Says that `from` cannot reach its peer.
  [[nodiscard]] std::string describe_link(WorkerId from, const Unreachable& failure);
  /// The same, with the remedy for a scheme that needs the link.
  [[nodiscard]] std::string describe(WorkerId from, const Unreachable& failure);

 private:
  Membership& members_;
  OpenPort order_;
  std::map<WorkerId, std::optional<Peer>> peers_;
};

}  // namespace firstk
