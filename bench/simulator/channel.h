#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>

#include "bench/simulator/event_queue.h"
#include "lib/base/random.h"
#include "lib/wire/node.h"
#include "master/payload.h"

namespace firstk {

struct LinkModel {
  Seconds latency = 50e-6;
  /// Each message is later by a further, uniform draw up to this.
  Seconds jitter = 20e-6;
  double bytes_per_second = 1e9;
  Magnification magnification;
  Zeros zeros = Zeros::sent;
};

/// One direction of a network card, which its channels take turns on.
struct Line {
  double bytes_per_second = 1e9;
  Time free_at = 0;
};

/// One direction of a simulated connection. Messages pass through the real codec, and stay in
/// order.
class Channel {
 public:
  /// `on_arrival` is called whenever there may be something to receive.
  Channel(EventQueue& events, LinkModel model, Random random, std::function<void()> on_arrival)
      : events_(events), model_(model), random_(random), on_arrival_(std::move(on_arrival)) {}

  /// Makes it share the sender's line and the receiver's. Either may be null.
  void route(Line* out, Line* in) {
    out_ = out;
    in_ = in;
  }

  void send(const Message& message, Topic topic, Time not_before = 0);
  void withdraw(Topic topic);
  /// The receiver sees the end after the messages that are on their way.
  void close();
  /// Nothing arrives before then.
  void block(Time until);

  std::optional<Message> receive();
  /// Whether part of the next message has arrived. Only messages that take long come in parts.
  [[nodiscard]] bool receiving() const {
    return !queue_.empty() && events_.now() >= std::max(queue_.front().first_byte, blocked_until_);
  }
  [[nodiscard]] bool ended() const {
    return queue_.empty() && events_.now() >= std::max(end_, blocked_until_);
  }
  [[nodiscard]] std::uint64_t bytes_sent() const { return bytes_sent_; }

 private:
  struct InFlight {
    Bytes bytes;
    Topic topic;
    Time not_before = 0;
    /// How long its bytes take on a link that they have to themselves.
    Seconds transfer = 0;
    Time departure = 0;
    Time arrival = 0;
    Time first_byte = never;
  };

  /// Has `on_arrival` called for this message, and for its parts.
  void announce(InFlight& message);
  /// Calls `on_arrival` now and then between these times.
  void trickle(Time from, Time until);

  EventQueue& events_;
  LinkModel model_;
  Line* out_ = nullptr;
  Line* in_ = nullptr;
  Random random_;
  std::function<void()> on_arrival_;
  std::deque<InFlight> queue_;
  Time end_ = never;
  Time blocked_until_ = 0;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace firstk
