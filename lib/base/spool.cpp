#include "lib/base/spool.h"

#include "lib/base/memory_budget.h"
#include "lib/base/spool_file.h"

namespace firstk {
namespace {

struct Held {
  MemoryClaim claim;
  Buffer buffer;
};

// An allocation starts with the buffer that owns it.
constexpr std::size_t header_size = 64;
static_assert(sizeof(SpoolBuffer) <= header_size);

std::shared_ptr<std::byte> memory_or_file(std::size_t size) {
  const auto held = std::make_shared<Held>();
  const bool worth_a_file = size > memory_budget() / 256;
  if (!held->claim.grow(size) && worth_a_file) {
    SpoolFile file;
    file.extend(size);
    return file.map();
  }
  held->buffer = Buffer(size);
  return {held, held->buffer.data()};
}

}  // namespace

SpoolBuffer::SpoolBuffer(std::size_t size) : Buffer(memory_or_file(size), size) {}

void* allocate_spooled(std::size_t size) {
  const SpoolBuffer buffer(header_size + size);
  std::byte* start = buffer.data();
  std::construct_at(reinterpret_cast<SpoolBuffer*>(start), buffer);
  return start + header_size;
}

void free_spooled(void* memory) noexcept {
  auto* header = reinterpret_cast<SpoolBuffer*>(static_cast<std::byte*>(memory) - header_size);
  // The memory has to outlast the destructor that runs in it.
  const SpoolBuffer last_owner = std::move(*header);
  std::destroy_at(header);
}

}  // namespace firstk
