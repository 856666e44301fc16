#pragma once

#include <optional>
#include <string>

#include "lib/base/descriptor.h"
#include "lib/net/tls.h"
#include "lib/wire/frame_reader.h"
#include "tests/support/frames.h"

namespace firstk::test {

/// A blocking connection to an IPv4 address, which sends whatever bytes a test gives it.
class Stranger {
 public:
  explicit Stranger(const std::string& address);

  /// Completes a TLS handshake, but for its last bytes, which leave with the next `send`.
  void start_tls(const std::string& secret);

  void send(const RawBytes& bytes);
  /// Past TLS, as if the network had made them up.
  void inject(std::span<const std::byte> bytes);

  /// The next message, or nothing once the connection has ended.
  std::optional<Message> receive();

  /// HOST:PORT, as the other end sees it.
  [[nodiscard]] std::string name() const;

 private:
  std::size_t read(std::span<std::byte> space);
  bool exchange_records();
  void flush_records();

  Descriptor socket_;
  std::optional<TlsContext> context_;
  std::optional<Tls> tls_;
  FrameReader reader_;
};

}  // namespace firstk::test
