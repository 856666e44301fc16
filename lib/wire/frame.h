#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace firstk {

/// Small enough to be still in the cache when it is checked, and to be finished quickly when its
/// message is withdrawn.
inline constexpr std::size_t max_frame_payload = std::size_t{256} << 10U;

/// The largest message that a peer may send before it has proved that it knows the secret.
inline constexpr std::size_t max_handshake_message = 1024;

/// A message crosses the wire as one or more frames, each with this header.
struct FrameHeader {
  std::uint32_t checksum = 0;  ///< CRC32C of the rest of the header and of the payload.
  std::uint32_t payload_size = 0;
  /// In a message's first frame; 0 in the others. A first frame abandons an unfinished message.
  std::uint64_t message_size = 0;
};

class Crc32c {
 public:
  Crc32c() = default;
  /// Starts with the fields of `header` that its checksum covers.
  explicit Crc32c(const FrameHeader& header);

  void add(std::span<const std::byte> bytes);
  [[nodiscard]] std::uint32_t value() const { return ~state_; }

 private:
  std::uint32_t state_ = UINT32_MAX;
};

inline std::uint32_t crc32c(std::span<const std::byte> bytes) {
  Crc32c crc;
  crc.add(bytes);
  return crc.value();
}

}  // namespace firstk
