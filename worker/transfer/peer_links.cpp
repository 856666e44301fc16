#include "worker/transfer/peer_links.h"

#include <fmt/format.h>

#include <utility>

#include "lib/wire/wire_error.h"

namespace firstk {

namespace {

// A proof that was meant for one worker is of no use at another's port.
std::string key_of(const PeerLinks::Settings& settings, WorkerId listener) {
  return fmt::format("{} {}", settings.key, listener);
}

}  // namespace

PeerLinks::PeerLinks(PeerOutbox& outbox, Settings settings, Listener& listener)
    : outbox_(outbox),
      settings_(std::move(settings)),
      listener_(listener),
      gate_(outbox, {key_of(settings_, settings_.self), most_workers / 16}) {}

void PeerLinks::introduce(const Peer& peer) {
  Callee& callee = callees_[peer.id];
  if (callee.peer == peer) return;
  hang_up(callee);
  callee.peer = peer;
}

void PeerLinks::send(WorkerId to, Message message) {
  const auto found = callees_.find(to);
  if (found == callees_.end()) return;
  Callee& callee = found->second;
  if (auto* segment = std::get_if<Segment>(&message); segment != nullptr && callee.peer.port == 0) {
    return outbox_.send(settings_.master_link, Relay{to, std::move(*segment)}, round_topic);
  }
  if (callee.trusted) return outbox_.send(callee.link, message, round_topic);
  callee.waiting.push_back(std::move(message));
  if (callee.link != 0) return;
  const Peer& peer = callee.peer;
  callee.link = outbox_.call({peer.host.empty() ? settings_.master_host : peer.host,
                              static_cast<std::uint16_t>(peer.port)});
  dialled_[callee.link] = to;
}

void PeerLinks::withdraw() {
  for (auto& [id, callee] : callees_) {
    callee.waiting.clear();
    if (callee.trusted) outbox_.withdraw(callee.link, round_topic);
  }
}

void PeerLinks::on_open(LinkId link, const std::string& address, Time now) {
  if (!dialled_.contains(link)) return gate_.on_open(link, address, now);
  outbox_.send(link, Hello{}, {});
}

void PeerLinks::on_message(LinkId link, Message message, Time now) {
  if (const auto caller = callers_.find(link); caller != callers_.end()) {
    progressed_ = true;
    listener_.on_peer_message(caller->second, std::move(message), now);
  } else if (const auto dialled = dialled_.find(link); dialled != dialled_.end()) {
    Callee& callee = callees_[dialled->second];
    callee.missed = 0;
    if (!callee.trusted || !std::holds_alternative<Heartbeat>(message)) greet(callee, message);
  } else {
    admit(link, message);
  }
}

void PeerLinks::on_close(LinkId link, const std::string& reason, Time now) {
  if (const auto caller = callers_.extract(link)) {
    listener_.on_peer_lost(caller.mapped(), reason, now);
  } else if (const auto dialled = dialled_.extract(link)) {
    Callee& callee = callees_[dialled.mapped()];
    callee = {callee.peer};
    listener_.on_peer_lost(callee.peer.id, reason, now);
  } else {
    gate_.on_close(link, reason);
  }
}

Time PeerLinks::on_time(Time now) {
  // The master gives up a frozen peer sooner, so its links are not blamed.
  constexpr int patience = missed_heartbeats + 2;
  if (now < next_check_) return next_check_;
  gate_.expire(now);
  for (const auto& [link, caller] : callers_) {
    outbox_.withdraw(link, heartbeat_topic);
    outbox_.send(link, Heartbeat{}, heartbeat_topic);
  }
  std::vector<LinkId> overdue;
  for (auto& [id, callee] : callees_) {
    if (callee.link != 0 && ++callee.missed > patience) overdue.push_back(callee.link);
  }
  for (const LinkId link : overdue) {
    outbox_.close(link);
    on_close(link, fmt::format("no answer in {:.3g} s", patience * settings_.heartbeat_interval),
             now);
  }
  return next_check_ = now + settings_.heartbeat_interval;
}

void PeerLinks::greet(Callee& callee, const Message& message) const {
  if (const auto* refusal = std::get_if<Refusal>(&message)) {
    throw WireError(refusal->reason == secrets_differ ? "another worker answered"
                                                      : refusal->reason);
  }
  if (callee.trusted) throw WireError("it spoke on a link that it did not dial");
  const std::string key = key_of(settings_, callee.peer.id);
  if (const auto answer = callee.handshake.answer(message, key, {.wanted_id = self()})) {
    return outbox_.send(callee.link, *answer, {});
  }
  callee.trusted = true;
  for (const Message& waiting : std::exchange(callee.waiting, {})) {
    outbox_.send(callee.link, waiting, round_topic);
  }
}

void PeerLinks::admit(LinkId link, const Message& message) {
  const std::optional<Gate::Admitted> admitted = gate_.on_message(link, message);
  if (!admitted) return;
  const WorkerId peer = admitted->identity.wanted_id;
  // A peer dials again only once it has given up its earlier link.
  std::erase_if(callers_, [&](const auto& caller) {
    if (caller.second == peer) outbox_.close(caller.first);
    return caller.second == peer;
  });
  gate_.pass(link);
  callers_[link] = peer;
  outbox_.send(link, Welcome{admitted->proof, self()}, {});
}

void PeerLinks::hang_up(Callee& callee) {
  if (callee.link != 0) outbox_.close(callee.link);
  dialled_.erase(callee.link);
  callee = {};
}

}  // namespace firstk
