#include "master/membership/gate.h"

#include <fmt/core.h>

#include "lib/wire/secret.h"
#include "lib/wire/wire_error.h"

namespace firstk {

void Gate::on_open(LinkId link, const std::string& peer, Time now) { pending_[link] = {peer, now}; }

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
  if (!verify(join->proof, settings_.secret, Role::worker, nonces)) {
    refuse(link, "the secrets differ; give both the same --secret-file or FIRSTK_SECRET");
    return std::nullopt;
  }
  return Admitted{join->identity, prove(settings_.secret, Role::master, nonces)};
}

void Gate::on_close(LinkId link, const std::string& reason) {
  const auto found = pending_.find(link);
  if (found == pending_.end()) return;
  settings_.log(LogLevel::warning,
                fmt::format("dropped the connection from {}: {}", found->second.peer, reason));
  pending_.erase(found);
}

void Gate::expire(Time now) {
  constexpr Seconds longest_handshake = 10;
  std::vector<LinkId> expired;
  for (const auto& [link, pending] : pending_) {
    if (now > pending.opened + longest_handshake) expired.push_back(link);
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
