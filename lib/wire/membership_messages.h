#pragma once

#include "lib/base/memory_limit.h"
#include "lib/wire/terms.h"

namespace firstk {

// The messages by which a worker joins a master, stays and leaves.

inline constexpr std::uint64_t protocol_version = 10;

/// A peer is given up only after this many heartbeat intervals of silence.
inline constexpr int missed_heartbeats = 5;

// Hello and Refusal never change, so that any two versions can tell each other apart.
struct Hello {
  std::uint64_t version = protocol_version;
  static auto fields(auto& m) { return std::tie(m.version); }
};

struct Refusal {
  std::string reason;
  static auto fields(auto& m) { return std::tie(m.reason); }
};

struct Challenge {
  std::string nonce;
  static auto fields(auto& m) { return std::tie(m.nonce); }
};

struct Identity {
  std::string host;
  std::uint64_t pid = 0;
  /// The id that the master gave the process when it started it, or on an earlier link.
  WorkerId wanted_id = any_worker;
  /// In bytes: what the workers on its host share, and what it may use itself.
  std::uint64_t host_memory = UINT64_MAX;
  std::uint64_t memory_limit = UINT64_MAX;
  /// Whether an Inventory follows the Welcome.
  bool has_inventory = false;
  /// It is no worker, and wants only a Status.
  bool asks_status = false;
  /// Unless the Welcome says otherwise, it starts a thread for each of its host's several cores.
  bool takes_every_core = false;
  /// What it shares with the workers on its host that name the same group.
  std::vector<GroupMemory> group_memory;
  /// Whether its link to the master is no loopback link.
  bool is_remote = false;
  /// The part of its host's memory that was free when it dialled.
  double free_part = 1;
  static auto fields(auto& m) {
    return std::tie(m.host, m.pid, m.wanted_id, m.host_memory, m.memory_limit, m.has_inventory,
                    m.asks_status, m.takes_every_core, m.group_memory, m.is_remote, m.free_part);
  }
};

struct Join {
  std::string proof;
  std::string nonce;
  Identity identity;
  static auto fields(auto& m) { return std::tie(m.proof, m.nonce, m.identity); }
};

struct Welcome {
  std::string proof;
  WorkerId id = 0;
  std::uint64_t threads = 0;  ///< 0 leaves the choice to the worker.
  Seconds heartbeat_interval = 0;
  static auto fields(auto& m) { return std::tie(m.proof, m.id, m.threads, m.heartbeat_interval); }
};

/// Answers a Join with a wrong proof. Unlike after a Refusal, a later try is of no use.
struct WrongSecret {
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Heartbeat {
  /// Whether the worker has received data or computed since its last heartbeat.
  bool progressed = false;
  /// The master counts its own. A worker repeats the latest that it has received.
  std::uint64_t number = 0;
  static auto fields(auto& m) { return std::tie(m.progressed, m.number); }
};

struct Goodbye {
  static auto fields(auto& /*m*/) { return std::tie(); }
};

struct Status {
  std::string text;
  static auto fields(auto& m) { return std::tie(m.text); }
};

}  // namespace firstk
