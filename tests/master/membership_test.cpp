#include <gtest/gtest.h>

#include <set>

#include "lib/wire/wire_error.h"
#include "master/master.h"
#include "tests/support/errors.h"
#include "worker/worker.h"

namespace firstk::test {
namespace {

class RecordingOutbox final : public PeerOutbox {
 public:
  Address open_port(LinkId /*master*/, const std::string& /*master_host*/) override { return {}; }
  LinkId call(const Address& /*address*/) override { return 0; }
  void send(LinkId link, const Message& message, Topic /*topic*/) override { last[link] = message; }
  void withdraw(LinkId /*link*/, Topic /*topic*/) override {}
  void trust(LinkId link) override { trusted.insert(link); }
  void close(LinkId link) override { closed.insert(link); }

  std::map<LinkId, Message> last;
  std::set<LinkId> trusted;
  std::set<LinkId> closed;
};

class MembershipTest : public testing::Test {
 protected:
  /// Returns the master's last word.
  Message handshake(LinkId link, const std::string& secret) {
    master.on_open(link, "peer", 0);
    master.on_message(link, Hello{}, 0);
    const Nonces nonces{std::get<Challenge>(outbox.last[link]).nonce, "mine"};
    const Identity identity{.host = host,
                            .pid = link,
                            .host_memory = 6000,
                            .takes_every_core = takes_every_core,
                            .group_memory = groups};
    master.on_message(link, Join{prove(secret, Role::worker, nonces), "mine", identity}, 0);
    return outbox.last[link];
  }

  std::string host = "host";
  bool takes_every_core = false;
  std::vector<GroupMemory> groups;
  int warnings_of_crowding = 0;
  RecordingOutbox outbox;
  Settings settings{{.workers = 1,
                     .listen = "127.0.0.1:0",
                     .secret = "right",
                     .on_log = [this](LogLevel, std::string_view text) {
                       if (text.starts_with("workers share host")) ++warnings_of_crowding;
                     }}};
  Recorder recorder{settings, 0};
  Master master{outbox, settings, recorder};
};

TEST_F(MembershipTest, OnlyTheRightSecretIsTrusted) {
  EXPECT_TRUE(std::holds_alternative<WrongSecret>(handshake(1, "wrong")));
  EXPECT_EQ(std::get<Welcome>(handshake(2, "right")).id, 0);
  EXPECT_EQ(outbox.trusted, std::set<LinkId>{2});
  EXPECT_EQ(outbox.closed, std::set<LinkId>{1});
}

TEST_F(MembershipTest, AWorkersOwnTextCannotControlTheTerminal) {
  host = "a\x1b[2J\nz";
  handshake(1, "right");
  const std::vector<WorkerId> first{0};
  EXPECT_EQ(master.members().describe(first), R"(worker 0 (pid 1 on a\x1b[2J\x0az))");
  EXPECT_TRUE(fails_with<WireError>([&] { master.on_message(1, Refusal{"\r"}, 0); }, {R"(\x0d)"}));
}

TEST_F(MembershipTest, WorkersThatCrowdAHostCauseOneWarning) {
  takes_every_core = false;
  handshake(1, "right");
  handshake(2, "right");
  EXPECT_EQ(warnings_of_crowding, 0);
  takes_every_core = true;
  handshake(3, "right");
  handshake(4, "right");
  EXPECT_EQ(warnings_of_crowding, 1);
}

TEST_F(MembershipTest, AnotherVersionIsRefusedByName) {
  master.on_open(1, "peer", 0);
  master.on_message(1, Hello{999}, 0);
  EXPECT_TRUE(contains(std::get<Refusal>(outbox.last[1]).reason, {"version 999"}));
}

TEST_F(MembershipTest, TheHandshakeCanBeNeitherSkippedNorDrawnOut) {
  master.on_open(1, "peer", 0);
  EXPECT_THROW(master.on_message(1, Reply{}, 0), WireError);
  for (int second = 1; second <= 10; ++second) master.on_time(second);
  EXPECT_EQ(outbox.closed, std::set<LinkId>{1});
}

TEST_F(MembershipTest, ANewcomerTakesALostPlaceOrElseANewOne) {
  handshake(1, "right");
  EXPECT_EQ(std::get<Welcome>(handshake(2, "right")).id, 1);
  master.on_close(1, {}, 0);
  EXPECT_EQ(std::get<Welcome>(handshake(3, "right")).id, 0);
  EXPECT_EQ(recorder.report(0, {}).workers.size(), 3);
}

TEST_F(MembershipTest, ASilentWorkerIsLostUntilItSpeaks) {
  handshake(1, "right");
  for (int second = 0; second <= 4; ++second) master.on_time(second);
  EXPECT_TRUE(master.members().present(0));
  master.on_time(5);
  EXPECT_FALSE(master.members().present(0));
  master.on_message(1, Heartbeat{}, 6);
  EXPECT_TRUE(master.members().present(0));
}

TEST_F(MembershipTest, AMasterThatWasHeldUpBlamesNobody) {
  handshake(1, "right");
  master.on_time(0);
  master.on_time(1000);
  EXPECT_TRUE(master.members().present(0));
}

TEST_F(MembershipTest, WorkersDivideTheMemoryOfEachGroupThatTheyShare) {
  groups = {{7, 1200}};
  handshake(1, "right");
  handshake(2, "right");
  groups.push_back({8, 100});
  handshake(3, "right");
  groups = {{9, 5000}};
  handshake(4, "right");
  host = "another";
  groups = {{7, 1200}};
  handshake(5, "right");
  EXPECT_EQ(master.members().memory(), (std::vector<double>{400, 400, 100, 1500, 1200}));
  master.on_close(1, {}, 0);
  EXPECT_EQ(master.members().memory(), (std::vector<double>{0, 600, 100, 2000, 1200}));
}

TEST(WorkerHandshake, AMasterMustKnowTheSecretToo) {
  RecordingOutbox outbox;
  Worker worker(outbox, {.secret = "right"});
  worker.on_open(1, "peer", 0);
  worker.on_message(1, Challenge{"theirs"}, 0);
  const Nonces nonces{"theirs", std::get<Join>(outbox.last[1]).nonce};
  worker.on_message(1, Welcome{prove("wrong", Role::master, nonces)}, 0);
  EXPECT_EQ(worker.state(), Worker::State::wrong_secret);
  EXPECT_TRUE(outbox.trusted.empty());
}

TEST(WorkerHandshake, ASilentMasterIsGivenUp) {
  RecordingOutbox outbox;
  Worker worker(outbox, {.timeout = 3});
  worker.on_open(1, "peer", 0);
  Time now = 0;
  for (Time next = 0; next != never;) next = worker.on_time(now = next);
  EXPECT_EQ(now, 3);
  EXPECT_TRUE(contains(worker.failure(), {"peer", "silent for 3 s"}));
}

TEST(WorkerHandshake, TimeInWhichTheWorkerDidNotRunIsNotSilence) {
  RecordingOutbox outbox;
  Worker worker(outbox, {.timeout = 60});
  worker.on_open(1, "peer", 0);
  worker.on_time(70);
  EXPECT_TRUE(worker.running());
}

}  // namespace
}  // namespace firstk::test
