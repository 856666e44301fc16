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

std::string host_name();

}  // namespace firstk
