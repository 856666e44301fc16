#include "worker/transfer/peer_links.h"

#include <gtest/gtest.h>

#include "lib/net/network.h"
#include "tests/support/errors.h"
#include "tests/support/transports.h"

namespace firstk::test {
namespace {

/// A worker's links alone, on loopback.
class Station final : public Node, private PeerLinks::Listener {
 public:
  Station(WorkerId id, const std::string& key) : links(*network, {id, key, "127.0.0.1"}, *this) {
    network->attach(*this, "secret");
    peer = {id, "", network->listen({"127.0.0.1", 0}).port};
  }

  void on_open(LinkId link, const std::string& address, Time now) override {
    links.on_open(link, address, now);
  }
  void on_message(LinkId link, Message message, Time now) override {
    links.on_message(link, std::move(message), now);
  }
  void on_partial(LinkId /*link*/, Time /*now*/) override {}
  void on_close(LinkId link, const std::string& reason, Time now) override {
    links.on_close(link, reason, now);
  }
  Time on_time(Time now) override { return links.on_time(now); }

  std::unique_ptr<Network> network = Network::create();
  PeerLinks links;
  Peer peer;
  std::string heard;

 private:
  void on_peer_message(WorkerId from, Message message, Time /*now*/) override {
    heard += std::to_string(from) + " says " + std::get<Status>(message).text;
  }
  void on_peer_lost(WorkerId /*peer*/, const std::string& reason, Time /*now*/) override {
    heard += "lost: " + reason;
  }
};

/// Returns once either has heard something.
void greet(Station& caller, Station& callee, const Peer& address) {
  caller.links.introduce(address);
  caller.links.send(address.id, Status{"hello"});
  while (caller.heard.empty() && callee.heard.empty()) {
    for (Station* station : {&caller, &callee}) {
      station->network->wait(steady_time() + 0.001);
      station->on_time(steady_time());
    }
  }
}

TEST(PeerLinks, CarryMessagesOnceBothEndsHaveProvedTheKey) {
  for (const bool tls : {false, true}) {
    const ForcedTls forced(tls);
    Station caller(3, "key");
    Station callee(5, "key");
    greet(caller, callee, callee.peer);
    EXPECT_EQ(callee.heard, "3 says hello");
  }
}

TEST(PeerLinks, RefuseAWorkerOfAnotherJob) {
  Station caller(3, "key");
  Station callee(5, "another key");
  greet(caller, callee, callee.peer);
  EXPECT_TRUE(contains(caller.heard, {"lost", "another worker"}));
  EXPECT_EQ(callee.heard, "");
}

TEST(PeerLinks, SayNothingToTheWrongWorker) {
  Station caller(3, "key");
  Station callee(5, "key");
  greet(caller, callee, {6, "", callee.peer.port});
  EXPECT_EQ(caller.heard, "lost: another worker answered");
}

}  // namespace
}  // namespace firstk::test
