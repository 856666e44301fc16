#pragma once

#include <string>
#include <utility>
#include <vector>

#include "worker/transfer/all_reduce.h"
#include "worker/transfer/peer_links.h"

namespace firstk {

/// A worker that does nothing but all-reduce, on sockets or in the simulator. Its id is its rank.
class SummingNode final : public Node, private PeerLinks::Listener {
 public:
  SummingNode(PeerOutbox& outbox, const std::string& key, const AllReduceMethod& method,
              std::vector<std::size_t> group_sizes, std::size_t rank)
      : links(outbox, {static_cast<WorkerId>(rank), key}, *this),
        all_reduce(method, std::move(group_sizes), rank, [this](std::size_t to, Segment segment) {
          links.send(static_cast<WorkerId>(to), std::move(segment));
        }) {}

  void on_open(LinkId link, const std::string& peer, Time now) override {
    links.on_open(link, peer, now);
  }
  void on_message(LinkId link, Message message, Time now) override {
    links.on_message(link, std::move(message), now);
  }
  void on_partial(LinkId link, Time /*now*/) override { links.on_partial(link); }
  void on_close(LinkId link, const std::string& reason, Time now) override {
    links.on_close(link, reason, now);
  }
  Time on_time(Time now) override { return links.on_time(now); }

  PeerLinks links;
  AllReduce all_reduce;

 private:
  void on_peer_message(WorkerId from, Message message, Time /*now*/) override {
    all_reduce.on_segment(from, std::get<Segment>(std::move(message)));
  }
  // Peers leave as they finish. One that leaves early shows as a sum that does not end.
  void on_peer_lost(WorkerId /*peer*/, const std::string& /*reason*/, Time /*now*/) override {}
};

}  // namespace firstk
