#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace firstk {

/// Text from another process, safe for a terminal and a log: all but printable ASCII becomes \xNN.
inline std::string printable(std::string_view text) {
  std::string shown;
  for (const unsigned char byte : text) {
    const bool is_plain = byte >= ' ' && byte <= '~';
    shown += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return shown;
}

}  // namespace firstk
