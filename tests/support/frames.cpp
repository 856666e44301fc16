#include "tests/support/frames.h"

#include <algorithm>

#include "lib/wire/codec.h"
#include "lib/wire/frame.h"

namespace firstk::test {

RawBytes encoded(const Message& message) {
  RawBytes bytes;
  for (const Bytes& piece : encode(message)) {
    bytes.insert(bytes.end(), piece.view().begin(), piece.view().end());
  }
  return bytes;
}

RawBytes frames_of(const Message& message) {
  const RawBytes bytes = encoded(message);
  RawBytes stream;
  for (std::size_t start = 0; start < bytes.size(); start += max_frame_payload) {
    const std::size_t size = std::min(max_frame_payload, bytes.size() - start);
    const RawBytes frame =
        frame_with(std::span(bytes).subspan(start, size), start == 0 ? bytes.size() : 0);
    stream.insert(stream.end(), frame.begin(), frame.end());
  }
  return stream;
}

RawBytes frame_with(std::span<const std::byte> payload, std::uint64_t message_size) {
  FrameHeader header{0, static_cast<std::uint32_t>(payload.size()), message_size};
  Crc32c crc(header);
  crc.add(payload);
  header.checksum = crc.value();
  RawBytes frame(sizeof(header) + payload.size());
  const auto header_end =
      std::ranges::copy(std::as_bytes(std::span(&header, 1)), frame.begin()).out;
  std::ranges::copy(payload, header_end);
  return frame;
}

}  // namespace firstk::test
