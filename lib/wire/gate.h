#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "lib/base/countdown.h"
#include "lib/wire/node.h"

namespace firstk {

/// The listener's side of the handshake: it holds each new link until it has proved the secret.
class Gate {
 public:
  struct Admitted {
    Identity identity;
    /// The listener's own proof, for the Welcome.
    std::string proof;
  };

  struct Rules {
    std::string secret;
    /// How many may dial at once.
    std::size_t callers = 0;
    /// Hears of each link that is dropped.
    std::function<void(const std::string&)> warn;
  };

  static constexpr Seconds longest_handshake = 10;

  Gate(Outbox& outbox, Rules rules) : outbox_(outbox), rules_(std::move(rules)) {}

  /// May drop another link, to bound how many are here.
  void on_open(LinkId link, const std::string& peer, Time now);
  /// Throws WireError.
  std::optional<Admitted> on_message(LinkId link, const Message& message);
  void on_close(LinkId link, const std::string& reason);

  /// Drops links that have been here for too long. Call it at least once a second.
  void expire(Time now);

  /// Each link that was admitted is then either refused or passed.
  void refuse(LinkId link, const std::string& reason);
  void pass(LinkId link);

 private:
  struct Pending {
    std::string peer;
    Countdown patience;
    std::string nonce;
  };

  void make_room();

  Outbox& outbox_;
  Rules rules_;
  /// Oldest first, since ids only grow.
  std::map<LinkId, Pending> pending_;
};

}  // namespace firstk
