#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace firstk {

/// The CRC-64/XZ of `bytes`, going on from that of the bytes before them.
std::uint64_t fingerprint(std::span<const std::byte> bytes, std::uint64_t before = 0);

inline std::uint64_t fingerprint(std::string_view text, std::uint64_t before = 0) {
  return fingerprint(std::as_bytes(std::span(text)), before);
}

}  // namespace firstk
