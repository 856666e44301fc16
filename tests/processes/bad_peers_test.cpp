#include <deque>

#include "lib/base/random.h"
#include "lib/wire/secret.h"
#include "tests/support/errors.h"
#include "tests/support/live_job.h"
#include "tests/support/program.h"
#include "tests/support/stranger.h"
#include "tests/support/transports.h"

namespace firstk::test {
namespace {

RawBytes garbage(std::size_t size) {
  Random random{size};
  RawBytes bytes(size);
  for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.next());
  return bytes;
}

RawBytes corrupted(RawBytes bytes) {
  bytes.back() ^= std::byte{1};
  return bytes;
}

// A job with two of its three workers, so that there is a place for a stranger to ask for.
class BadPeers : public TransportTest {
 protected:
  void SetUp() override {
    for (int count = 0; count < 2; ++count) start_worker();
    // The job waits for a worker that has never come, but not for one that has left.
    join(*stranger());
    expect_dropped({"lost worker", "closed"});
  }

  void start_worker() {
    workers.emplace_back(std::vector<std::string>{"worker", job.address()}, environment)
        .await("joined");
  }

  std::unique_ptr<Stranger> stranger() {
    auto peer = std::make_unique<Stranger>(job.address());
    if (tls()) peer->start_tls(secret);
    return peer;
  }

  void join(Stranger& peer) const {
    peer.send(frames_of(Hello{}));
    const Nonces nonces{std::get<Challenge>(peer.receive().value()).nonce, "mine"};
    peer.send(frames_of(Join{prove(secret, Role::worker, nonces), nonces.worker, {"here", 1}}));
    ASSERT_TRUE(std::holds_alternative<Welcome>(peer.receive().value()));
  }

  /// That one more line is logged, and no other, and that the job goes on.
  void expect_dropped(std::initializer_list<std::string_view> parts) {
    const std::string line = job.await_warnings(++dropped).back();
    EXPECT_TRUE(contains(line, parts));
    EXPECT_EQ(line.find('\n'), std::string::npos);
    EXPECT_TRUE(job.round_is_right());
    EXPECT_EQ(job.await_warnings(dropped).size(), dropped);
  }

  void expect_dropped_for(const RawBytes& bytes, std::string_view reason) {
    const auto peer = stranger();
    const std::string name = peer->name();
    peer->send(bytes);
    while (peer->receive()) {
    }
    expect_dropped({name, reason});
  }

  const std::string secret = "right";
  const std::map<std::string, std::string> environment{{"FIRSTK_SECRET", secret}};
  LiveJob job{
      {.workers = 3, .tolerate = 1, .threads = 1, .listen = "127.0.0.1:0", .secret = secret}};
  std::deque<Program> workers;
  std::size_t dropped = 0;
};
FIRSTK_FOR_EACH_TRANSPORT(BadPeers);

TEST_P(BadPeers, AWrongOrMissingSecretIsNamedOnBothSides) {
  for (const char* guess : {"wrong", ""}) {
    Program worker({"worker", job.address()}, {{"FIRSTK_SECRET", guess}});
    EXPECT_EQ(worker.finish(), 1);
    EXPECT_TRUE(contains(worker.errors(), {"refused", "secrets differ"}));
    EXPECT_EQ(worker.errors().find('\n') + 1, worker.errors().size());
    expect_dropped({"secrets differ"});
  }
}

TEST_P(BadPeers, AnotherVersionIsNamedOnBothSides) {
  const auto peer = stranger();
  peer->send(frames_of(Hello{999}));
  EXPECT_TRUE(contains(std::get<Refusal>(peer->receive().value()).reason, {"version 999"}));
  EXPECT_FALSE(peer->receive());
  expect_dropped({"version 999"});
}

TEST_P(BadPeers, BadFramesInTheHandshakeEndOnlyTheirLink) {
  expect_dropped_for(garbage(5000), "not a firstk frame");
  expect_dropped_for(frame_with(garbage(max_frame_payload + 1), 8), "not a firstk frame");
  expect_dropped_for(frame_with(garbage(8), max_handshake_message + 1), "limit is 1024");
  expect_dropped_for(corrupted(frames_of(Hello{})), "checksum");
  expect_dropped_for(frame_with(garbage(8), 8), "out of range");
  expect_dropped_for(frames_of(Reply{}), "skipped the handshake");
}

TEST_P(BadPeers, BadFramesFromAWorkerLoseOnlyThatWorker) {
  const std::vector<std::pair<RawBytes, std::string_view>> faults{
      {garbage(5000), "not a firstk frame"},
      {frame_with(garbage(8), UINT64_MAX), "the limit is"},
      {corrupted(frames_of(Heartbeat{})), "checksum"}};
  for (const auto& [bytes, reason] : faults) {
    const auto peer = stranger();
    join(*peer);
    peer->send(bytes);
    expect_dropped({"lost worker", reason});
  }
}

TEST_P(BadPeers, GarbageInPlaceOfTlsEndsOnlyItsLink) {
  Stranger at_once(job.address());
  at_once.inject(garbage(5000));
  expect_dropped({tls() ? "plain text" : "not a firstk frame"});

  RawBytes hello = garbage(45);
  const std::array header{22, 3, 1, 0, 40, 1, 0, 0, 36, 3, 3};
  std::ranges::transform(header, hello.begin(), [](int byte) { return std::byte(byte); });
  Stranger in_the_handshake(job.address());
  in_the_handshake.inject(hello);
  expect_dropped({"TLS handshake failed"});

  Stranger later(job.address());
  later.start_tls(secret);
  join(later);
  later.inject(garbage(5000));
  expect_dropped({"lost worker", "TLS failed"});
}

TEST_P(BadPeers, ASilentConnectionIsDroppedWhileRoundsGoOn) {
  const auto peer = stranger();
  EXPECT_TRUE(job.round_is_right());
  expect_dropped({peer->name(), "handshake took over"});
}

TEST_P(BadPeers, IdleConnectionsAreBoundedAndLockNoWorkerOut) {
  constexpr std::size_t room = 3 + 64;
  constexpr std::size_t excess = 20;
  std::deque<Stranger> idle;
  while (idle.size() < room + excess) idle.emplace_back(job.address());
  for (std::size_t oldest = 0; oldest < excess; ++oldest) EXPECT_FALSE(idle[oldest].receive());
  EXPECT_TRUE(contains(job.await_warnings(dropped + excess).at(dropped + excess - 1),
                       {"67 connections were in their handshake"}));
  start_worker();
  EXPECT_TRUE(job.round_is_right());
}

}  // namespace
}  // namespace firstk::test
