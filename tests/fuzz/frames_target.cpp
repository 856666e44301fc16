#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "lib/wire/frame_reader.h"
#include "lib/wire/wire_error.h"
#include "tests/fuzz/sample_messages.h"
#include "tests/fuzz/targets.h"

// An input is two bytes of choices and then a stream of frames.

namespace firstk::test {
namespace {

constexpr std::byte past_the_handshake{1};
constexpr std::byte with_right_checksums{2};

struct Outcome {
  std::vector<RawBytes> messages;
  std::string error;

  bool operator==(const Outcome&) const = default;
};

// A fuzzer would otherwise hardly ever get past the first frame that it changed.
void repair_checksums(std::span<std::byte> stream) {
  for (FrameHeader header; stream.size() >= sizeof(header);) {
    std::memcpy(static_cast<void*>(&header), stream.data(), sizeof(header));
    if (header.payload_size > stream.size() - sizeof(header)) return;
    const RawBytes frame =
        frame_with(stream.subspan(sizeof(header), header.payload_size), header.message_size);
    std::ranges::copy(frame, stream.begin());
    stream = stream.subspan(frame.size());
  }
}

Outcome read_frames(std::span<const std::byte> stream, std::size_t largest_read,
                    std::size_t limit) {
  FrameReader reader;
  reader.set_message_limit(limit);
  Outcome outcome;
  try {
    while (!stream.empty()) {
      std::size_t count = 0;
      for (const std::span<std::byte> space : reader.space()) {
        const std::size_t part =
            std::min(space.size(), std::min(stream.size(), largest_read) - count);
        std::copy_n(stream.data() + count, part, space.data());
        count += part;
      }
      if (count == 0) throw std::logic_error("the reader has no space, and would hang");
      reader.commit(count);
      stream = stream.subspan(count);
      while (const std::optional<Bytes> message = reader.next()) {
        if (message->size() > limit) throw std::logic_error("a message is over the limit");
        outcome.messages.emplace_back(message->view().begin(), message->view().end());
      }
    }
  } catch (const WireError& error) {
    outcome.error = error.what();
  }
  return outcome;
}

bool run_frames(std::span<const std::byte> input) {
  if (input.size() < 2) return false;
  const auto chosen = [&](std::byte choice) { return (input[0] & choice) == choice; };
  const std::size_t limit =
      chosen(past_the_handshake) ? 2 * max_frame_payload : max_handshake_message;
  RawBytes stream(input.begin() + 2, input.end());
  if (chosen(with_right_checksums)) repair_checksums(stream);

  const Outcome outcome = read_frames(stream, SIZE_MAX, limit);
  if (read_frames(stream, 1 + std::to_integer<std::size_t>(input[1]), limit) != outcome) {
    throw std::logic_error("the messages depend on how the stream is cut");
  }
  return outcome.error.empty() && !outcome.messages.empty();
}

// Each message comes abandoned halfway, then in two frames, then in one.
std::vector<RawBytes> frame_seeds() {
  std::vector<Message> messages = sample_messages();
  // Longer than what the reader stages.
  messages.emplace_back(Refusal{std::string(5000, 'x')});
  std::vector<RawBytes> inputs;
  for (const Message& message : messages) {
    const RawBytes bytes = encoded(message);
    const RawBytes first = frame_with(std::span(bytes).first(bytes.size() / 2), bytes.size());
    const RawBytes second = frame_with(std::span(bytes).subspan(bytes.size() / 2), 0);
    const std::byte choices = inputs.size() % 2 == 0 ? with_right_checksums : std::byte{};
    RawBytes input{choices | past_the_handshake, static_cast<std::byte>(inputs.size())};
    for (const RawBytes& frame : {first, first, second, frames_of(message)}) {
      input.insert(input.end(), frame.begin(), frame.end());
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

}  // namespace

FuzzTarget frames_target() { return {"frames", run_frames, frame_seeds}; }

}  // namespace firstk::test
