#include "lib/base/fingerprint.h"

#include <isa-l/crc64.h>

namespace firstk {

std::uint64_t fingerprint(std::span<const std::byte> bytes, std::uint64_t before) {
  if (bytes.empty()) return before;
  return crc64_ecma_refl(before, reinterpret_cast<const unsigned char*>(bytes.data()),
                         bytes.size());
}

}  // namespace firstk
