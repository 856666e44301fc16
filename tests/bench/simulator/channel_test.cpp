#include "bench/simulator/channel.h"

#include <gtest/gtest.h>

namespace firstk::test {
namespace {

TEST(SimulatedChannel, WhatWaitsBehindAWithdrawnMessageTakesItsTurn) {
  EventQueue events;
  std::vector<Time> arrivals;
  Channel channel(events, {.latency = 0, .jitter = 0, .bytes_per_second = 1e4}, Random{1}, [&] {
    while (channel.receive()) arrivals.push_back(events.now());
  });
  channel.send(Refusal{std::string(100'000, 'a')}, round_topic);
  channel.send(Refusal{std::string(20'000, 'b')}, {});
  events.at(3, [&] { channel.withdraw(round_topic); });
  while (events.run_next(100)) {
  }
  ASSERT_EQ(arrivals.size(), 1);
  EXPECT_NEAR(arrivals[0], 3 + 2, 0.01);
}

}  // namespace
}  // namespace firstk::test
