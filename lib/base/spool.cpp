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

}  // namespace

SpoolBuffer::SpoolBuffer(std::size_t size) : size_(size) {
  const auto held = std::make_shared<Held>();
  const bool worth_a_file = size > memory_budget() / 256;
  if (!held->claim.grow(size) && worth_a_file) {
    SpoolFile file;
    file.extend(size);
    memory_ = file.map();
  } else {
    held->buffer = Buffer(size);
    memory_ = {held, held->buffer.data()};
  }
}

void* allocate_spooled(std::size_t size) {
  const SpoolBuffer buffer(header_size + size);
  std::byte* start = buffer.as<std::byte>().data();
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
