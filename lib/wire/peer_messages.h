#pragma once

#include <variant>

#include "lib/wire/data_messages.h"
#include "lib/wire/iterate_messages.h"
#include "lib/wire/team_messages.h"

namespace firstk {

// The messages that link workers to each other.

/// Asks a worker to accept links from the others.
struct OpenPort {
  /// Known only to the workers of this master.
  std::string token;
  /// Where the master listens. A worker on the master's machine listens there too.
  std::string host;
  static auto fields(auto& m) { return std::tie(m.token, m.host); }
};

/// The link to another worker has failed.
struct Unreachable {
  WorkerId peer = 0;
  std::string reason;
  static auto fields(auto& m) { return std::tie(m.peer, m.reason); }
};

/// All that one worker can say to another.
struct Parcel {
  using Content = std::variant<Segment, Help, Fetch, Panel>;

  ChannelId channel = 0;
  Content content;
  static auto fields(auto& m) { return std::tie(m.channel, m.content); }
};

/// A parcel that the master carries between two workers that have no link.
struct Relay {
  /// The receiver on the way to the master, and the sender on the way from it.
  WorkerId peer = 0;
  Parcel parcel;
  static auto fields(auto& m) { return std::tie(m.peer, m.parcel); }
};

}  // namespace firstk
