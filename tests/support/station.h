#pragma once

#include <functional>

#include "lib/net/network.h"
#include "worker/transfer/peer_links.h"

namespace firstk::test {

/// A worker's links alone, on loopback.
class Station : public Node {
 public:
  Station(WorkerId id, const std::string& key) {
    network->attach(*this, "secret");
    peer = {id, "", network->listen({"127.0.0.1", 0}).port};
    links.open({id, key, "127.0.0.1"});
  }

  void on_open(LinkId link, const std::string& address, Time now) override {
    links.on_open(link, address, now);
  }
  void on_message(LinkId link, Message message, Time now) override {
    links.on_message(link, std::move(message), now);
  }
  void on_partial(LinkId /*link*/, Time /*now*/) override {}
  void on_close(LinkId link, const Closure& closure, Time /*now*/) override {
    links.on_close(link, closure.reason);
  }
  Time on_time(Time now) override { return links.on_time(now); }

  std::unique_ptr<Network> network = Network::create();
  PeerLinks links{*network};
  Peer peer;
};

inline void run_until(std::initializer_list<Station*> stations, const std::function<bool()>& done) {
  while (!done()) {
    for (Station* station : stations) {
      station->network->wait(steady_time() + 0.001);
      station->on_time(steady_time());
    }
  }
}

}  // namespace firstk::test
