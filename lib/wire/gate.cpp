#include "lib/wire/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/base/option_names.h"
#include "lib/base/printable.h"
#include "lib/wire/secret.h"
#include "lib/wire/wire_error.h"

namespace firstk {
namespace {

std::string_view host_of(std::string_view peer) { return peer.substr(0, peer.rfind(':')); }

}  // namespace

void Gate::on_open(LinkId link, const std::string& peer, Time now) {
  constexpr std::size_t spare_handshakes = 64;
  if (pending_.size() >= rules_.callers + spare_handshakes) make_room();
  pending_[link] = {peer, {longest_handshake, now}};
}

// Turning newcomers away would let idle connections lock workers out. The oldest of the busiest
// host goes instead, so one host's flood displaces only its own connections.
void Gate::make_room() {
  std::unordered_map<std::string_view, std::size_t> per_host;
  std::size_t most = 0;
  for (const auto& [link, pending] : pending_) {
    most = std::max(most, ++per_host[host_of(pending.peer)]);
  }
  const LinkId oldest = std::ranges::find_if(pending_, [&](const auto& entry) {
                          return per_host[host_of(entry.second.peer)] == most;
                        })->first;
  // No Refusal, which a real worker would take as final.
  outbox_.close(oldest);
  on_close(oldest, fmt::format("{} connections were in their handshake; see what else dials this "
                               "port",
                               pending_.size()));
}

std::optional<Gate::Admitted> Gate::on_message(LinkId link, const Message& message) {
  std::string& nonce = pending_.at(link).nonce;
  if (const auto* hello = std::get_if<Hello>(&message); hello != nullptr && nonce.empty()) {
    if (hello->version == protocol_version) {
      nonce = random_token();
      outbox_.send(link, Challenge{nonce}, {});
    } else {
      refuse(link, fmt::format("the worker speaks protocol version {} and the master {}; run the "
                               "same release of firstk on both",
                               hello->version, protocol_version));
    }
    return std::nullopt;
  }
  const auto* join = std::get_if<Join>(&message);
  if (join == nullptr || nonce.empty()) throw WireError("it skipped the handshake");
  const Nonces nonces{nonce, join->nonce};
  if (!verify(join->proof, rules_.secret, Role::worker, nonces)) {
    outbox_.send(link, WrongSecret{}, {});
    outbox_.close(link);
    on_close(link, spell_options(secrets_differ));
    return std::nullopt;
  }
  Admitted admitted{join->identity, prove(rules_.secret, Role::master, nonces)};
  admitted.identity.host = printable(admitted.identity.host);
  return admitted;
}

void Gate::on_close(LinkId link, const std::string& reason) {
  const auto found = pending_.find(link);
  if (found == pending_.end()) return;
  if (rules_.warn) {
    rules_.warn(fmt::format("dropped the connection from {}: {}", found->second.peer, reason));
  }
  pending_.erase(found);
}

void Gate::expire(Time now) {
  std::vector<LinkId> expired;
  for (auto& [link, pending] : pending_) {
    if (pending.patience.expired(now)) expired.push_back(link);
  }
  for (const LinkId link : expired) {
    refuse(link, fmt::format("the handshake took over {} s", longest_handshake));
  }
}

void Gate::refuse(LinkId link, const std::string& reason) {
  outbox_.send(link, Refusal{reason}, {});
  outbox_.close(link);
  on_close(link, reason);
}

void Gate::pass(LinkId link) {
  outbox_.trust(link);
  pending_.erase(link);
}

}  // namespace firstk
