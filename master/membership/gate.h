#pragma once

#include <map>
#include <optional>
#include <string>

#include "lib/wire/node.h"
#include "master/settings.h"

namespace firstk {

/// The master's side of the handshake: it holds each new link until it has proved the secret.
class Gate {
 public:
  struct Admitted {
    Identity identity;
    /// The master's own proof, for the Welcome.
    std::string proof;
  };

  Gate(Outbox& outbox, const Settings& settings) : outbox_(outbox), settings_(settings) {}

  /// May drop another link, to bound how many are here.
  void on_open(LinkId link, const std::string& peer, Time now);
  /// Throws WireError.
  std::optional<Admitted> on_message(LinkId link, const Message& message);
  void on_close(LinkId link, const std::string& reason);

  /// Drops links that have been here for too long.
  void expire(Time now);

  /// Each link that was admitted is then either refused or passed.
  void refuse(LinkId link, const std::string& reason);
  void pass(LinkId link);

 private:
  struct Pending {
    std::string peer;
    Time opened = 0;
    std::string nonce;
  };

  void make_room();

  Outbox& outbox_;
  const Settings& settings_;
  /// Oldest first, since ids only grow.
  std::map<LinkId, Pending> pending_;
};

}  // namespace firstk
