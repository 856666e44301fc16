#include "lib/net/network.h"

#include <numeric>

#include "lib/wire/frame.h"
#include "tests/support/errors.h"
#include "tests/support/frames.h"
#include "tests/support/transports.h"

namespace firstk::test {
namespace {

/// One end of one link.
struct End final : Node {
  explicit End(const std::string& secret = "the right long secret") {
    network->attach(*this, secret);
  }

  void on_open(LinkId id, const std::string& /*peer*/, Time /*now*/) override { link = id; }
  void on_message(LinkId /*link*/, Message message, Time /*now*/) override {
    network->trust(link);
    messages.push_back(std::move(message));
  }
  void on_partial(LinkId /*link*/, Time /*now*/) override {}
  void on_close(LinkId /*link*/, const Closure& closure, Time /*now*/) override {
    reason = closure.reason;
  }
  Time on_time(Time /*now*/) override { return never; }

  void send(const Message& message, Topic topic = {}) { network->send(link, message, topic); }

  std::unique_ptr<Network> network = Network::create();
  LinkId link = 0;
  std::vector<Message> messages;
  std::string reason;
};

void run_until(End& one, End& other, const std::function<bool()>& done) {
  while (!done()) {
    one.network->wait(0);
    other.network->wait(0);
  }
}

/// Returns once the listener has the dialler's Hello, or has dropped it.
void connect(End& dialler, End& listener) {
  dialler.network->dial(listener.network->listen({"127.0.0.1", 0}), 0);
  dialler.send(Hello{});
  run_until(dialler, listener,
            [&] { return !listener.messages.empty() || !dialler.reason.empty(); });
}

Panel panel_of(std::size_t entries) {
  std::vector<double> values(entries);
  std::iota(values.begin(), values.end(), 0);
  return {0, 0, dense_block(entries, 1, std::move(values))};
}

class Link : public TransportTest {
 protected:
  Link() { connect(dialler, listener); }

  void await_messages(const End& end, std::size_t count) {
    run_until(dialler, listener,
              [&] { return end.messages.size() >= count || !end.reason.empty(); });
    ASSERT_EQ(end.messages.size(), count) << end.reason;
  }

  End listener;
  End dialler;
};
FIRSTK_FOR_EACH_TRANSPORT(Link);

TEST_P(Link, AddsBytesOnlyUnderTls) {
  EXPECT_EQ(listener.network->traffic().received > frames_of(Hello{}).size(), tls());
}

TEST_P(Link, CarriesLargeMessagesBothWaysAtOnce) {
  const Panel panel = panel_of(1'000'001);
  listener.send(Heartbeat{});
  listener.send(panel);
  dialler.send(panel);
  for (const End* end : {&dialler, &listener}) {
    ASSERT_NO_FATAL_FAILURE(await_messages(*end, 2));
    EXPECT_TRUE(encoded(end->messages[1]) == encoded(panel));
  }
}

TEST_P(Link, KeepsItsOrderAcrossChangesOfKey) {
  constexpr std::size_t count = 10'000;
  for (DataId data = 0; data < count; ++data) listener.send(Stored{data});
  ASSERT_NO_FATAL_FAILURE(await_messages(dialler, count));
  for (DataId data = 0; data < count; ++data) {
    ASSERT_EQ(std::get<Stored>(dialler.messages[data]).data, data);
  }
}

TEST_P(Link, WithdrawsWhatAFrozenPeerHasNotTaken) {
  const Panel panel = panel_of(4 * max_frame_payload);
  for (int copy = 0; copy < 20; ++copy) dialler.send(panel, round_topic);
  dialler.send(Goodbye{});
  EXPECT_GT(dialler.network->unsent(dialler.link), 10);
  dialler.network->withdraw(dialler.link, round_topic);
  EXPECT_EQ(dialler.network->unsent(dialler.link), 1);
  ASSERT_NO_FATAL_FAILURE(await_messages(listener, 2));
  EXPECT_TRUE(std::holds_alternative<Goodbye>(listener.messages[1]));
  EXPECT_EQ(dialler.network->unsent(dialler.link), 0);
}

TEST_P(Link, DeliversALastMessageBeforeItsEnd) {
  listener.send(Refusal{"last words"});
  listener.network->close(listener.link);
  run_until(dialler, listener, [&] { return !dialler.reason.empty(); });
  ASSERT_EQ(dialler.messages.size(), 1);
  EXPECT_EQ(std::get<Refusal>(dialler.messages[0]).reason, "last words");
  EXPECT_EQ(dialler.reason, "the connection closed");
}

TEST(TlsLink, WithAnotherSecretNothingArrivesAndBothEndsLearnWhy) {
  const ForcedTls forced;
  End listener;
  End dialler("wrong");
  connect(dialler, listener);
  EXPECT_TRUE(listener.messages.empty());
  EXPECT_TRUE(contains(listener.reason, {"secrets differ"}));
  EXPECT_TRUE(std::holds_alternative<WrongSecret>(dialler.messages.at(0)));
}

TEST(TlsLink, IsAcceptedOnLoopbackWhereATunnelMayEnd) {
  const ForcedTls unforced(false);
  End listener;
  const ForcedTls forced;
  End dialler;
  connect(dialler, listener);
  EXPECT_EQ(listener.messages.size(), 1);
}

TEST(TlsLink, IsNotGivenUpForADiallerInPlainText) {
  const ForcedTls forced;
  End listener;
  const ForcedTls unforced(false);
  End dialler;
  connect(dialler, listener);
  EXPECT_TRUE(listener.messages.empty());
  EXPECT_TRUE(contains(listener.reason, {"plain text"}));
  EXPECT_TRUE(contains(std::get<Refusal>(dialler.messages.at(0)).reason, {"FIRSTK_TLS=always"}));
}

TEST(TlsLink, IsNotLeftOffByAMistypedSetting) {
  const ForcedTls restorer;
  setenv("FIRSTK_TLS", "yes", 1);
  EXPECT_TRUE(fails_with<InputError>([] { End(); }, {"FIRSTK_TLS", "'always'"}));
}

}  // namespace
}  // namespace firstk::test
