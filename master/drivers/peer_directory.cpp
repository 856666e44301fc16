#include "master/drivers/peer_directory.h"

#include <fmt/format.h>

#include "lib/base/option_names.h"
#include "lib/base/printable.h"
#include "lib/wire/secret.h"
#include "lib/wire/wire_error.h"

namespace firstk {

PeerDirectory::PeerDirectory(Membership& members, const Settings& settings)
    : members_(members),
      order_{random_token(), settings.listen ? settings.listen->host : "127.0.0.1"} {}

const Peer* PeerDirectory::find(WorkerId worker) {
  if (worker >= members_.size() || !members_.present(worker)) return nullptr;
  const auto [entry, is_new] = peers_.try_emplace(worker);
  if (is_new) {
    const bool beside_master = members_.identity(worker).host == host_name();
    members_.send(worker, beside_master ? order_ : OpenPort{order_.token}, {});
  }
  const std::optional<Peer>& peer = entry->second;
  return peer ? &*peer : nullptr;
}

void PeerDirectory::on_answer(WorkerId worker, Peer peer) {
  if (!peers_.contains(worker) || peer.id != worker || peer.port > UINT16_MAX) {
    throw WireError("it named a port that it was not asked for");
  }
  peers_[worker] = std::move(peer);
}

std::string PeerDirectory::describe_link(WorkerId from, const Unreachable& failure) {
  const Peer* peer = find(failure.peer);
  const std::string where =
      peer == nullptr
          ? ""
          : fmt::format(" on port {} of {}", peer->port,
                        peer->host.empty() ? "the master's machine" : printable(peer->host));
  return fmt::format("{} has no link to {}{}: {}", members_.describe({&from, 1}),
                     members_.describe({&failure.peer, 1}), where, printable(failure.reason));
}

std::string PeerDirectory::describe(WorkerId from, const Unreachable& failure) {
  return phrase("{}; let the workers reach each other on any TCP port, or use @scheme='steered'",
                describe_link(from, failure));
}

}  // namespace firstk
