#pragma once

#include <array>
#include <optional>
#include <span>

#include "lib/base/bytes.h"
#include "lib/wire/frame.h"

namespace firstk {

/// Turns a stream of frames back into messages. The bulk of a large message is read straight into
/// the memory where it stays.
class FrameReader {
 public:
  void set_message_limit(std::size_t bytes) { message_limit_ = bytes; }

  /// Where the next bytes of the stream belong: fill the first span, then the second.
  /// Call only once `next` has returned nothing.
  std::array<std::span<std::byte>, 2> space();
  void commit(std::size_t received);

  /// The next whole message, if there is one. Throws WireError.
  std::optional<Bytes> next();

  [[nodiscard]] bool in_message() const { return message_.size() > 0; }

 private:
  void begin_frame();

  std::size_t message_limit_ = max_handshake_message;

  std::array<std::byte, 8192> staging_{};
  std::size_t staged_begin_ = 0;
  std::size_t staged_end_ = 0;

  bool in_frame_ = false;
  FrameHeader header_;
  Buffer message_;
  std::size_t filled_ = 0;
  std::size_t frame_end_ = 0;
};

}  // namespace firstk
