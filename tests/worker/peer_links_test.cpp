#include "worker/transfer/peer_links.h"

#include <gtest/gtest.h>

#include "tests/support/errors.h"
#include "tests/support/station.h"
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

struct Talker final : Station {
  using Station::Station;

  std::string heard;
  Notes channel{links, 1, heard};
};

/// Returns once either has heard something.
void greet(Talker& caller, Talker& callee, const Peer& address) {
  caller.links.introduce(address);
  caller.channel.send(address.id, Segment{.slab = 7});
  run_until({&caller, &callee}, [&] { return !caller.heard.empty() || !callee.heard.empty(); });
}

TEST(PeerLinks, CarryMessagesOnceBothEndsHaveProvedTheKey) {
  for (const bool tls : {false, true}) {
    const ForcedTls forced(tls);
    Talker caller(3, "key");
    Talker callee(5, "key");
    greet(caller, callee, callee.peer);
    EXPECT_EQ(callee.heard, "3 says 7;");
  }
}

TEST(PeerLinks, ABulkChannelNeitherHoldsUpAnotherNorEndsWithIt) {
  Talker caller(3, "key");
  Talker callee(5, "key");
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

  run_until({&caller, &callee}, [&] { return callee.heard.ends_with("8;"); });
  EXPECT_LT(bulk_heard.size(), expected.size() / 2);
  run_until({&caller, &callee}, [&] { return bulk_heard.ends_with("99;"); });
  EXPECT_EQ(bulk_heard, expected);
}

TEST(PeerLinks, RefuseAWorkerOfAnotherJob) {
  Talker caller(3, "key");
  Talker callee(5, "another key");
  greet(caller, callee, callee.peer);
  EXPECT_TRUE(contains(caller.heard, {"lost", "another worker"}));
  EXPECT_EQ(callee.heard, "");
}

TEST(PeerLinks, SayNothingToTheWrongWorker) {
  Talker caller(3, "key");
  Talker callee(5, "key");
  greet(caller, callee, {6, "", callee.peer.port});
  EXPECT_EQ(caller.heard, "lost: another worker answered");
}

}  // namespace
}  // namespace firstk::test
