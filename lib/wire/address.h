#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace firstk {

struct Address {
  std::string host;
  std::uint16_t port = 0;

  /// From HOST:PORT or [IPV6]:PORT. Throws InputError.
  static Address parse(std::string_view text);
  [[nodiscard]] std::string text() const;
};

/// For the text of an address whose host is a number.
inline bool is_loopback_address(std::string_view text) {
  return text.starts_with("127.") || text.starts_with("[::ffff:127.") || text.starts_with("[::1]");
}

std::string host_name();

/// Whether `host` is this machine's name, with or without a domain, and not just "localhost".
bool is_own_name(std::string_view host);

}  // namespace firstk
