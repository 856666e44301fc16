#include "lib/wire/gate.h"

#include <gtest/gtest.h>

namespace firstk::test {
namespace {

struct ClosedLinks final : Outbox {
  void send(LinkId /*link*/, const Message& /*message*/, Topic /*topic*/) override {}
  void withdraw(LinkId /*link*/, Topic /*topic*/) override {}
  void trust(LinkId /*link*/) override {}
  void close(LinkId link) override { links.push_back(link); }

  std::vector<LinkId> links;
};

TEST(Gate, AFloodDisplacesOnlyItsOwnOldestConnections) {
  ClosedLinks closed;
  Gate gate(closed, {.callers = 2});
  gate.on_open(1, "worker:1", 0);
  for (LinkId link = 2; link <= 69; ++link) gate.on_open(link, "flood:" + std::to_string(link), 0);
  EXPECT_EQ(closed.links, (std::vector<LinkId>{2, 3, 4}));
}

TEST(Gate, HasRoomForAllWorkersAtOnce) {
  ClosedLinks closed;
  Gate gate(closed, {.callers = 1000});
  for (LinkId link = 1; link <= 1000; ++link) gate.on_open(link, "host:1", 0);
  EXPECT_TRUE(closed.links.empty());
}

}  // namespace
}  // namespace firstk::test
