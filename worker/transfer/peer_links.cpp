#include "worker/transfer/peer_links.h"

#include <fmt/format.h>

#include <utility>

#include "lib/base/invariant.h"
#include "lib/wire/wire_error.h"

namespace firstk {

namespace {

// A proof that was meant for one worker is of no use at another's port.
std::string key_of(const PeerLinks::Settings& settings, WorkerId listener) {
  return fmt::format("{} {}", settings.key, listener);
}

Topic topic_of(ChannelId channel) { return {Topic::Kind::channel, channel}; }

}  // namespace

void PeerLinks::Channel::send(WorkerId to, Parcel::Content content) {
  if (relayed_.contains(to)) return links_.relay(to, {id_, std::move(content)});
  watch(to);
  links_.send(to, {id_, std::move(content)});
}

void PeerLinks::open(Settings settings) {
  settings_ = std::move(settings);
  gate_.emplace(outbox_, Gate::Rules{key_of(settings_, settings_.self), most_workers / 16});
  next_check_ = 0;
}

void PeerLinks::introduce(const Peer& peer) {
  if (!is_open()) throw WireError("the master named a peer before it had a port opened");
  Callee& callee = callees_[peer.id];
  if (callee.peer == peer) return;
  if (callee.link != 0) outbox_.close(callee.link);
  dialled_.erase(callee.link);
  callee = {peer};
}

void PeerLinks::deliver(WorkerId from, Parcel parcel, Time now) {
  const auto channel = channels_.find(parcel.channel);
  if (channel != channels_.end()) channel->second->on_parcel(from, std::move(parcel.content), now);
}

void PeerLinks::send(WorkerId to, Parcel parcel) {
  const auto found = callees_.find(to);
  if (found == callees_.end()) return;
  Callee& callee = found->second;
  if (callee.peer.port == 0) return relay(to, std::move(parcel));
  const ChannelId channel = parcel.channel;
  callee.waiting[channel].push_back(std::move(parcel));
  dial(to);
  fill_window(callee);
  if (!callee.waiting.empty()) backlogged_.insert(to);
}

void PeerLinks::relay(WorkerId to, Parcel parcel) {
  const Topic topic = topic_of(parcel.channel);
  outbox_.send(settings_.master_link, Relay{to, std::move(parcel)}, topic);
}

void PeerLinks::dial(WorkerId to) {
  Callee& callee = callees_.at(to);
  const Peer& peer = callee.peer;
  if (callee.link != 0 || peer.port == 0) return;
  callee.link = outbox_.call({peer.host.empty() ? settings_.master_host : peer.host,
                              static_cast<std::uint16_t>(peer.port)});
  dialled_[callee.link] = to;
}

void PeerLinks::withdraw(ChannelId channel) {
  if (settings_.master_link != 0) outbox_.withdraw(settings_.master_link, topic_of(channel));
  for (const auto& [link, peer] : dialled_) {
    callees_[peer].waiting.erase(channel);
    outbox_.withdraw(link, topic_of(channel));
  }
}

void PeerLinks::fill_window(Callee& callee) {
  // The socket's own buffer keeps the link busy, so a few more parcels are enough.
  constexpr std::size_t send_window = 8;
  while (callee.trusted && !callee.waiting.empty() && outbox_.unsent(callee.link) < send_window) {
    auto turn = callee.waiting.upper_bound(callee.last_turn);
    if (turn == callee.waiting.end()) turn = callee.waiting.begin();
    auto& [channel, parcels] = *turn;
    FIRSTK_INVARIANT(!parcels.empty() && channels_.contains(channel));
    callee.last_turn = channel;
    outbox_.send(callee.link, std::move(parcels.front()), topic_of(channel));
    parcels.pop_front();
    if (parcels.empty()) callee.waiting.erase(turn);
  }
}

void PeerLinks::on_open(LinkId link, const std::string& address, Time now) {
  if (!dialled_.contains(link)) return gate_->on_open(link, address, now);
  outbox_.send(link, Hello{}, {});
}

void PeerLinks::on_message(LinkId link, Message message, Time now) {
  if (const auto caller = callers_.find(link); caller != callers_.end()) {
    progressed_ = true;
    auto* parcel = std::get_if<Parcel>(&message);
    if (parcel == nullptr) throw WireError("it sent a message that is not for a peer");
    deliver(caller->second, std::move(*parcel), now);
  } else if (const auto dialled = dialled_.find(link); dialled != dialled_.end()) {
    Callee& callee = callees_[dialled->second];
    callee.missed = 0;
    if (!callee.trusted || !std::holds_alternative<Heartbeat>(message)) greet(callee, message);
  } else {
    admit(link, message);
  }
}

void PeerLinks::on_close(LinkId link, const std::string& reason) {
  if (const auto caller = callers_.extract(link)) {
    tell_of_loss(caller.mapped(), reason, false);
  } else if (const auto dialled = dialled_.extract(link)) {
    Callee& callee = callees_[dialled.mapped()];
    callee = {callee.peer};
    tell_of_loss(callee.peer.id, reason, true);
  } else {
    gate_->on_close(link, reason);
  }
}

Time PeerLinks::on_time(Time now) {
  // The master gives up a frozen peer sooner, so its links are not blamed.
  constexpr int patience = missed_heartbeats + 2;
  std::erase_if(backlogged_, [&](WorkerId peer) {
    Callee& callee = callees_[peer];
    fill_window(callee);
    return callee.waiting.empty();
  });
  if (now < next_check_) return next_check_;
  gate_->expire(now);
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
    on_close(link, fmt::format("no answer in {:.3g} s", patience * settings_.heartbeat_interval));
  }
  return next_check_ = now + settings_.heartbeat_interval;
}

void PeerLinks::greet(Callee& callee, const Message& message) {
  if (std::holds_alternative<WrongSecret>(message)) throw WireError("another worker answered");
  if (const auto* refusal = std::get_if<Refusal>(&message)) throw WireError(refusal->reason);
  if (callee.trusted) throw WireError("it spoke on a link that it did not dial");
  const std::string key = key_of(settings_, callee.peer.id);
  if (const auto answer = callee.handshake.answer(message, key, {.wanted_id = self()})) {
    return outbox_.send(callee.link, *answer, {});
  }
  callee.trusted = true;
  fill_window(callee);
}

void PeerLinks::admit(LinkId link, const Message& message) {
  const std::optional<Gate::Admitted> admitted = gate_->on_message(link, message);
  if (!admitted) return;
  const WorkerId peer = admitted->identity.wanted_id;
  // A peer dials again only once it has given up its earlier link.
  std::erase_if(callers_, [&](const auto& caller) {
    if (caller.second == peer) outbox_.close(caller.first);
    return caller.second == peer;
  });
  gate_->pass(link);
  callers_[link] = peer;
  outbox_.send(link, Welcome{admitted->proof, self()}, {});
}

void PeerLinks::tell_of_loss(WorkerId peer, const std::string& reason, bool only_watchers) {
  for (const auto& [id, channel] : channels_) {
    if (channel->relayed_.contains(peer) || (only_watchers && !channel->watched_.contains(peer)))
      continue;
    channel->on_peer_lost(peer, reason);
  }
}

}  // namespace firstk
