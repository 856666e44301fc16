#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>

#include "bench/simulator/channel.h"

namespace firstk {

/// Simulated links between workers. A station's links share its network card.
class Mesh {
 public:
  /// One process's end of its links. Its link numbers start at 2.
  class Station final : public PeerOutbox {
   public:
    Station(Mesh& mesh, std::size_t port, std::size_t host, std::function<void()> on_news);

    void send(LinkId link, const Message& message, Topic topic) override;
    void withdraw(LinkId link, Topic topic) override;
    void trust(LinkId /*link*/) override {}
    void close(LinkId link) override;
    Address open_port(LinkId master, const std::string& master_host) override;
    LinkId call(const Address& address) override;

    /// Hands the node all that has arrived.
    void deliver(Node& node);

    void slow_down(double factor) {
      Card& card = mesh_.card(host_);
      card.out.bytes_per_second = card.in.bytes_per_second = mesh_.link_.bytes_per_second / factor;
    }
    /// Its process has ended.
    void shut_down() { cut(never); }
    /// Resets its links, and refuses new ones before `until`.
    void cut(Time until);
    /// Nothing arrives before then, in either direction.
    void block(Time until);
    /// The same for its links with one other station.
    void block(Station& other, Time until);

   private:
    struct End {
      Channel* in = nullptr;
      Channel* out = nullptr;
      const Station* other = nullptr;
      bool opened = false;
      bool reset = false;
    };

    Channel& channel_to(Station& other, LinkId their_link);
    void notify(LinkId link);
    void deliver(LinkId link, Node& node);

    Mesh& mesh_;
    std::uint16_t port_;
    std::size_t host_;
    std::function<void()> on_news_;
    std::map<LinkId, End> ends_;
    std::set<LinkId> with_news_;
    LinkId last_link_ = 1;
    Time cut_until_ = 0;
    Time blocked_until_ = 0;
    std::map<const Station*, Time> blocked_with_;
  };

  /// `inside_host` serves the stations that are given the same host.
  Mesh(EventQueue& events, LinkModel link, std::uint64_t seed, LinkModel inside_host = {})
      : events_(events), link_(link), inside_host_(inside_host), seed_(seed) {}

  /// `on_news` is called whenever there may be something to deliver. By default each station has a
  /// host of its own.
  Station& add(std::function<void()> on_news, std::optional<std::size_t> host = {}) {
    return stations_.emplace_back(*this, stations_.size() + 1,
                                  host.value_or(SIZE_MAX - stations_.size()), std::move(on_news));
  }

 private:
  struct Card {
    Line out;
    Line in;
  };

  Card& card(std::size_t host) {
    const Line line{link_.bytes_per_second};
    return cards_.try_emplace(host, Card{line, line}).first->second;
  }

  EventQueue& events_;
  LinkModel link_;
  LinkModel inside_host_;
  std::uint64_t seed_;
  /// A station's port is its position, from 1.
  std::deque<Station> stations_;
  std::deque<Channel> channels_;
  std::map<std::size_t, Card> cards_;
};

}  // namespace firstk
