#include "worker/transfer/peer_links.h"

#include <gtest/gtest.h>

#include "lib/net/network.h"
#include "tests/support/errors.h"
#include "tests/support/transports.h"

namespace firstk::test {
namespace {

/// Writes down the slabs of the segments that it gets.
class Notes final : public PeerLinks::Channel {
 public:
  Notes(PeerLinks& links, ChannelId id, std::string& heard) : Channel(links, id), heard_(heard) {}

  void on_parcel(WorkerId from, Parcel::Content content, Time /*now*/) override {
    heard_ +=
        std::to_string(from) + " says " + std::to_string(std::get<Segment>(content).slab) + ";";
  }
  void on_peer_lost(WorkerId /*peer*/, const std::string& reason) override {
    heard_ += "lost: " + reason;
  }

 private:
  std::string& heard_;
};

/// A worker's links alone, on loopback.
class Station final : public Node {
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
  std::string heard;
  Notes channel{links, 1, heard};
};

void run_until(Station& caller, Station& callee, const std::function<bool()>& done) {
  while (!done()) {
    for (Station* station : {&caller, &callee}) {
      station->network->wait(steady_time() + 0.001);
      station->on_time(steady_time());
    }
  }
}

/// Returns once either has heard something.
void greet(Station& caller, Station& callee, const Peer& address) {
  caller.links.introduce(address);
  caller.channel.send(address.id, Segment{.slab = 7});
  run_until(caller, callee, [&] { return !caller.heard.empty() || !callee.heard.empty(); });
}

TEST(PeerLinks, CarryMessagesOnceBothEndsHaveProvedTheKey) {
  for (const bool tls : {false, true}) {
    const ForcedTls forced(tls);
    Station caller(3, "key");
    Station callee(5, "key");
    greet(caller, callee, callee.peer);
    EXPECT_EQ(callee.heard, "3 says 7;");
  }
}

TEST(PeerLinks, ABulkChannelNeitherHoldsUpAnotherNorEndsWithIt) {
  Station caller(3, "key");
  Station callee(5, "key");
  greet(caller, callee, callee.peer);
  std::string bulk_heard;
  Notes bulk_out(caller.links, 2, caller.heard);
  const Notes bulk_in(callee.links, 2, bulk_heard);
  const Bytes megabyte = Bytes::adopt(std::vector<char>(1 << 20));
  std::string expected;
  for (std::uint64_t slab = 0; slab < 100; ++slab) {
    bulk_out.send(5, Segment{.slab = slab, .values = megabyte});
    expected += "3 says " + std::to_string(slab) + ";";
  }
  caller.channel.send(5, Segment{.slab = 8});
  Notes(caller.links, 3, caller.heard).send(5, Segment{});

  run_until(caller, callee, [&] { return callee.heard.ends_with("8;"); });
  EXPECT_LT(bulk_heard.size(), expected.size() / 2);
  run_until(caller, callee, [&] { return bulk_heard.ends_with("99;"); });
  EXPECT_EQ(bulk_heard, expected);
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
