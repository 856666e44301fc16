#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "lib/base/bytes.h"
#include "lib/net/tls_context.h"
#include "lib/wire/frame.h"
#include "lib/wire/wire_error.h"

namespace firstk {

/// One end of a TLS link, as a filter of bytes: it does no I/O.
class Tls {
 public:
  enum class Side : std::uint8_t { dialler, listener };

  /// Whether a stream that begins with these bytes is TLS, rather than frames.
  static bool begins(std::span<const std::byte, sizeof(FrameHeader)> opening);

  /// A dialler has its first bytes to send at once. Throws RunError.
  Tls(TlsContext& context, Side side);

  /// Where the next bytes from the peer belong. Call only once `decrypt` has returned 0.
  std::span<std::byte> space();
  void commit(std::size_t received);

  /// Advances the handshake, then fills the start of `plain`. Returns 0 where it needs more bytes.
  /// Throws WireError, after which `outgoing` holds an alert for the peer.
  std::size_t decrypt(std::span<std::byte> plain);

  /// Whether the peer has proved the secret, and `outgoing` has room for a record.
  [[nodiscard]] bool can_encrypt() const;
  /// Makes one record of the start of `pieces`, and returns how many bytes that took.
  std::size_t encrypt(std::span<const Bytes> pieces);

  /// The next bytes for the peer, if any.
  std::span<const std::byte> outgoing();
  void consume(std::size_t written);

 private:
  bool shake_hands();
  void throw_unless_waiting(int result);

  std::unique_ptr<SSL, void (*)(SSL*)> ssl_;
  /// Our end of a pair of bounded buffers, whose other end OpenSSL takes for the socket.
  std::unique_ptr<BIO, void (*)(BIO*)> wire_;
  bool ready_ = false;
  std::uint64_t records_ = 0;
};

}  // namespace firstk
