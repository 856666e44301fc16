#pragma once

#include <string>
#include <utility>
#include <vector>

#include "worker/transfer/all_reduce.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// A worker that does nothing but all-reduce, on sockets or in the simulator. Its id is its rank.
class SummingNode final : public Node {
 public:
  SummingNode(PeerOutbox& outbox, const std::string& key, const AllReduceMethod& method,
              std::vector<std::size_t> group_sizes, std::size_t rank)
      : links(outbox),
        all_reduce(method, std::move(group_sizes), rank, [this](std::size_t to, Segment segment) {
          channel.send(to, std::move(segment));
        }) {
    links.open({rank, key});
  }

  void on_open(LinkId link, const std::string& peer, Time now) override {
    links.on_open(link, peer, now);
  }
  void on_message(LinkId link, Message message, Time now) override {
    links.on_message(link, std::move(message), now);
  }
  void on_partial(LinkId link, Time /*now*/) override { links.on_partial(link); }
  void on_close(LinkId link, const Closure& closure, Time /*now*/) override {
    links.on_close(link, closure.reason);
  }
  Time on_time(Time now) override { return links.on_time(now); }

  /// Peers leave as they finish, so a lost one is no error. It shows as a sum that does not end.
  struct Segments final : PeerLinks::Channel {
    explicit Segments(SummingNode& owner) : Channel(owner.links, 0), node(owner) {}
    void on_parcel(WorkerId from, Parcel::Content content, Time /*now*/) override {
      node.all_reduce.on_segment(from, std::get<Segment>(std::move(content)));
    }
    SummingNode& node;
  };

  PeerLinks links;
  Segments channel{*this};
  AllReduce all_reduce;
};

}  // namespace firstk
