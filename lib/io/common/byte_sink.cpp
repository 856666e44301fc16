#include "lib/io/common/byte_sink.h"

#include <sys/mman.h>

#include <algorithm>
#include <span>

#include "lib/base/memory_budget.h"

namespace firstk {

// Grows by remapping, which neither copies nor holds the content twice.
struct ByteSink::Memory {
  Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory() {
    if (capacity > 0) munmap(start, capacity);
  }

  [[nodiscard]] bool reserve(std::size_t size) {
    if (size <= capacity) return true;
    size = std::max(size + (size / 2), piece_bytes);
    void* moved = capacity == 0 ? mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                : mremap(start, capacity, size, MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) return false;
    start = static_cast<std::byte*>(moved);
    capacity = size;
    return true;
  }

  std::byte* start = nullptr;
  std::size_t capacity = 0;
  MemoryClaim claim;
};

ByteSink::ByteSink(Watch watch) : watch_(std::move(watch)), memory_(std::make_shared<Memory>()) {}

void ByteSink::append(std::string_view piece) {
  if (watch_) watch_(piece);
  const std::span<const std::byte> bytes = std::as_bytes(std::span(piece));
  if (!spool_ && memory_->claim.grow(bytes.size()) && memory_->reserve(size_ + bytes.size())) {
    std::ranges::copy(bytes, memory_->start + size_);
  } else {
    if (!spool_) {
      spool_ = std::make_unique<SpoolFile>();
      spool_->append({std::exchange(memory_, nullptr)->start, size_});
    }
    spool_->append(bytes);
  }
  size_ += bytes.size();
}

Bytes ByteSink::finish() && {
  if (size_ == 0) return {};
  if (!spool_) return Bytes({memory_->start, size_}, memory_);
  return Buffer(spool_->map(), size_).bytes();
}

}  // namespace firstk
