#include "bench/simulator/mesh.h"

#include "lib/wire/wire_error.h"

namespace firstk {

Mesh::Station::Station(Mesh& mesh, std::size_t port, std::size_t host,
                       std::function<void()> on_news)
    : mesh_(mesh),
      port_(static_cast<std::uint16_t>(port)),
      host_(host),
      on_news_(std::move(on_news)) {}

void Mesh::Station::send(LinkId link, const Message& message, Topic topic) {
  const auto end = ends_.find(link);
  if (end != ends_.end() && !end->second.reset) end->second.out->send(message, topic);
}

void Mesh::Station::withdraw(LinkId link, Topic topic) {
  const auto end = ends_.find(link);
  if (end != ends_.end() && !end->second.reset) end->second.out->withdraw(topic);
}

void Mesh::Station::close(LinkId link) {
  const auto end = ends_.extract(link);
  if (end && !end.mapped().reset) end.mapped().out->close();
}

Address Mesh::Station::open_port(LinkId /*master*/, const std::string& /*master_host*/) {
  return {"simulated", port_};
}

LinkId Mesh::Station::call(const Address& address) {
  const LinkId link = ++last_link_;
  const Time now = mesh_.events_.now();
  Station& other = mesh_.stations_.at(address.port - 1U);
  const Seconds latency = (other.host_ == host_ ? mesh_.inside_host_ : mesh_.link_).latency;
  if (now < std::max(cut_until_, other.cut_until_)) {
    ends_[link].reset = true;
  } else {
    const LinkId theirs = ++other.last_link_;
    const End end =
        ends_[link] = {&other.channel_to(*this, link), &channel_to(other, theirs), &other};
    other.ends_[theirs] = {end.out, end.in, this};
  }
  mesh_.events_.at(now + (2 * latency), [this, link] { notify(link); });
  return link;
}

void Mesh::Station::deliver(Node& node) {
  while (!with_news_.empty()) deliver(with_news_.extract(with_news_.begin()).value(), node);
}

void Mesh::Station::cut(Time until) {
  cut_until_ = std::max(cut_until_, until);
  for (auto& [link, end] : ends_) {
    if (std::exchange(end.reset, true)) continue;
    end.out->close();
    mesh_.events_.at(mesh_.events_.now(), [this, id = link] { notify(id); });
  }
}

void Mesh::Station::block(Time until) {
  blocked_until_ = std::max(blocked_until_, until);
  for (const auto& [link, end] : ends_) {
    if (end.reset) continue;
    end.in->block(until);
    end.out->block(until);
  }
}

void Mesh::Station::block(Station& other, Time until) {
  blocked_with_[&other] = other.blocked_with_[this] = until;
  for (const auto& [link, end] : ends_) {
    if (end.reset || end.other != &other) continue;
    end.in->block(until);
    end.out->block(until);
  }
}

Channel& Mesh::Station::channel_to(Station& other, LinkId their_link) {
  const bool inside = other.host_ == host_;
  Channel& channel =
      mesh_.channels_.emplace_back(mesh_.events_, inside ? mesh_.inside_host_ : mesh_.link_,
                                   Random{mesh_.seed_, mesh_.channels_.size()},
                                   [&other, their_link] { other.notify(their_link); });
  if (!inside) channel.route(&mesh_.card(host_).out, &mesh_.card(other.host_).in);
  const Time blocked = std::max({blocked_until_, other.blocked_until_, blocked_with_[&other]});
  if (blocked > mesh_.events_.now()) channel.block(blocked);
  return channel;
}

void Mesh::Station::notify(LinkId link) {
  with_news_.insert(link);
  on_news_();
}

// The node may close the link in any of its calls.
void Mesh::Station::deliver(LinkId link, Node& node) {
  const Time now = mesh_.events_.now();
  std::string reason = "the connection closed";
  try {
    while (ends_.contains(link) && !ends_[link].reset) {
      End& end = ends_[link];
      if (!std::exchange(end.opened, true)) {
        node.on_open(link, "simulated:0", now);
      } else if (std::optional<Message> message = end.in->receive()) {
        node.on_message(link, std::move(*message), now);
      } else if (end.in->ended()) {
        break;
      } else {
        return;
      }
    }
  } catch (const WireError& error) {
    reason = error.what();
  }
  if (!ends_.contains(link)) return;
  close(link);
  node.on_close(link, {.reason = reason}, now);
}

}  // namespace firstk
