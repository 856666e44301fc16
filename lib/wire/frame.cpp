#include "lib/wire/frame.h"

#include <isa-l/crc.h>

namespace firstk {

static_assert(sizeof(FrameHeader) == 16);

Crc32c::Crc32c(const FrameHeader& header) {
  add(std::as_bytes(std::span(&header, 1)).subspan(sizeof(header.checksum)));
}

void Crc32c::add(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  // ISA-L only reads the buffer, though it does not say so in the type.
  auto* data = reinterpret_cast<unsigned char*>(const_cast<std::byte*>(bytes.data()));
  state_ = crc32_iscsi(data, static_cast<int>(bytes.size()), state_);
}

}  // namespace firstk
