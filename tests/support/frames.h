#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk::test {

using RawBytes = std::vector<std::byte>;

/// As `decode` takes it.
RawBytes encoded(const Message& message);

/// As it crosses the wire.
RawBytes frames_of(const Message& message);

/// One frame with the right checksum, whatever else is wrong with it.
RawBytes frame_with(std::span<const std::byte> payload, std::uint64_t message_size);

}  // namespace firstk::test
