#include "bench/simulator/channel.h"

#include <algorithm>

#include "lib/wire/codec.h"
#include "lib/wire/frame.h"

namespace firstk {

namespace {

constexpr Seconds long_transfer = 0.01;

/// Null unless the message is a `Body`, or a parcel with one.
template <class Body>
const Body* carried(const Message& message) {
  const auto* parcel = std::get_if<Parcel>(&message);
  return parcel != nullptr ? std::get_if<Body>(&parcel->content) : std::get_if<Body>(&message);
}

double extra_bytes(const Message& message, const Magnification& magnification) {
  double extra = 0;
  const auto add = [&](Payload payload, const Block& block) {
    extra += (magnification.of(payload) - 1) * static_cast<double>(block.bytes());
  };
  const auto add_operands = [&](const WorkOrder& order) {
    for (const UnitOperand& operand : order.operands) add(Payload::operand, operand.block);
  };
  // The slabs of a small vector are uneven, so each counts as an even part.
  const auto add_slabs = [&](Payload payload, std::size_t count, Cut cut, std::size_t header) {
    const auto bytes = static_cast<double>(count * (cut.offset(cut.slabs) - header));
    extra += (magnification.of(payload) - 1) * bytes / static_cast<double>(cut.slabs);
  };
  const auto* parcel = std::get_if<Parcel>(&message);
  if (const auto* panel = std::get_if<Panel>(&message)) {
    add(Payload::data, panel->block);
  } else if (parcel != nullptr && std::holds_alternative<PieceCopy>(parcel->content)) {
    add(Payload::data, std::get<PieceCopy>(parcel->content).piece.block);
  } else if (const auto* slab = carried<OperandSlab>(message)) {
    constexpr std::size_t header_of_a_block = 56;
    add_slabs(Payload::operand, 1, slab->cut, header_of_a_block);
  } else if (const auto* sum = carried<SumSlab>(message)) {
    add_slabs(Payload::result, sum->parts.size(), sum->cut, 0);
  } else if (const auto* start = std::get_if<Start>(&message)) {
    add(Payload::operand, start->operand);
    add_operands(start->work);
  } else if (const auto* steer = std::get_if<Steer>(&message)) {
    if (steer->work) add_operands(*steer->work);
  } else if (const auto* reply = std::get_if<Reply>(&message)) {
    for (const Result& result : reply->results) add(Payload::result, result.block);
  }
  return extra;
}

}  // namespace

void Channel::send(const Message& message, Topic topic, Time not_before) {
  if (end_ != never) return;
  const std::vector<Bytes> pieces = encode(message, model_.zeros);
  std::size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  const Buffer buffer(size);
  std::byte* next = buffer.data();
  for (const Bytes& piece : pieces) next = std::copy_n(piece.data(), piece.size(), next);

  const Time last_departure = queue_.empty() ? 0 : queue_.back().departure;
  const Time last_arrival = queue_.empty() ? 0 : queue_.back().arrival;
  const Time start = std::max({events_.now(), not_before, last_departure});
  const double bytes = static_cast<double>(size) + extra_bytes(message, model_.magnification);
  const double rate =
      std::min(model_.bytes_per_second, out_ != nullptr ? out_->bytes_per_second : never);
  const auto pass = [&](Line* line, Time from, Time end) {
    if (line == nullptr) return end;
    // What waits for a slow link must not book a quicker line far ahead, and keep others off it.
    if (rate < line->bytes_per_second) from = events_.now();
    line->free_at = std::max(line->free_at, from) + (bytes / line->bytes_per_second);
    return std::max(end, line->free_at);
  };
  const Seconds transfer = bytes / model_.bytes_per_second;
  const Time departure = pass(out_, start, start + transfer);
  const Time received = pass(in_, departure - transfer, departure);
  const Time arrival =
      std::max(last_arrival, received + model_.latency + (model_.jitter * random_.uniform()));
  queue_.push_back({buffer.bytes(), topic, not_before, transfer, departure, arrival});
  bytes_sent_ += size + sizeof(FrameHeader);
  announce(queue_.back());
}

void Channel::announce(InFlight& message) {
  events_.at(message.arrival, on_arrival_);
  if (message.transfer < long_transfer) return;
  message.first_byte = message.arrival - message.transfer;
  trickle(message.first_byte, message.arrival);
}

void Channel::trickle(Time from, Time until) {
  constexpr Seconds between_parts = 0.25;
  if (from >= until) return;
  events_.at(from, [=, this] {
    if (receiving()) on_arrival_();
    trickle(from + between_parts, until);
  });
}

void Channel::withdraw(Topic topic) {
  const Time now = events_.now();
  Seconds freed = 0;
  for (auto message = queue_.begin(); message != queue_.end();) {
    if (message->topic == topic && message->departure > now) {
      freed += std::min(message->transfer, message->departure - now);
      message = queue_.erase(message);
      continue;
    }
    // What waits behind a long message takes its turn. Else the sender would seem to be frozen.
    freed = std::min(freed, message->departure - message->transfer - message->not_before);
    if (freed >= long_transfer) {
      message->departure -= freed;
      message->arrival -= freed;
      announce(*message);
    }
    ++message;
  }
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
