#include "bench/simulator/channel.h"

#include <algorithm>

#include "lib/wire/codec.h"
#include "lib/wire/frame.h"

namespace firstk {

void Channel::send(const Message& message, Topic topic) {
  if (end_ != never) return;
  const std::vector<Bytes> pieces = encode(message);
  std::size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  const Buffer buffer(size);
  std::byte* next = buffer.data();
  for (const Bytes& piece : pieces) next = std::copy_n(piece.data(), piece.size(), next);

  const InFlight previous = queue_.empty() ? InFlight{} : queue_.back();
  const Time start = std::max(events_.now(), previous.departure);
  const auto bytes = static_cast<double>(size);
  const auto pass = [&](Line* line, Time from, Time end) {
    if (line == nullptr) return end;
    line->free_at = std::max(line->free_at, from) + (bytes / line->bytes_per_second);
    return std::max(end, line->free_at);
  };
  const Time departure = pass(out_, start, start + (bytes / model_.bytes_per_second));
  const Time received = pass(in_, departure - (bytes / model_.bytes_per_second), departure);
  const Time arrival =
      std::max(previous.arrival, received + model_.latency + (model_.jitter * random_.uniform()));
  queue_.push_back({buffer.bytes(), topic, departure, arrival});
  bytes_sent_ += size + sizeof(FrameHeader);
  events_.at(arrival, on_arrival_);
}

void Channel::withdraw(Topic topic) {
  std::erase_if(queue_, [&](const InFlight& message) {
    return message.topic == topic && message.departure > events_.now();
  });
}

void Channel::close() {
  if (end_ != never) return;
  end_ = events_.now() + model_.latency;
  events_.at(end_, on_arrival_);
}

void Channel::block(Time until) {
  blocked_until_ = std::max(blocked_until_, until);
  events_.at(until, on_arrival_);
}

std::optional<Message> Channel::receive() {
  if (queue_.empty() || std::max(queue_.front().arrival, blocked_until_) > events_.now())
    return std::nullopt;
  Message message = decode(queue_.front().bytes);
  queue_.pop_front();
  return message;
}

}  // namespace firstk
