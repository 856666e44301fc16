#include "lib/base/bytes.h"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <new>

namespace firstk {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20U;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

// The mapping starts on a huge page and ends with the data, so no huge page is left half used.
std::shared_ptr<std::byte> map_huge_pages(std::size_t size) {
  if (size > SIZE_MAX / 2) throw std::bad_alloc();
  const std::size_t length = (size + page_size() - 1) / page_size() * page_size();
  void* mapping =
      mmap(nullptr, length + huge_page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(mapping) % huge_page;
  std::byte* start = static_cast<std::byte*>(mapping) + lead;
  if (lead > 0) munmap(mapping, lead);
  munmap(start + length, huge_page - lead);
  madvise(start, length, MADV_HUGEPAGE);
  return {start, [length](std::byte* memory) { munmap(memory, length); }};
}

std::shared_ptr<std::byte> allocate(std::size_t size) {
  return {static_cast<std::byte*>(::operator new(size)),
          [](std::byte* memory) { ::operator delete(memory); }};
}

}  // namespace

Buffer::Buffer(std::size_t size)
    : memory_(size >= huge_page ? map_huge_pages(size) : allocate(size)), size_(size) {}

Buffer BufferPool::take(std::size_t size) {
  constexpr std::size_t most_buffers = 8;
  if (size < huge_page / 8) return Buffer(size);
  auto found = std::find_if(buffers_.begin(), buffers_.end(), [&](const Buffer& buffer) {
    return buffer.memory_.use_count() == 1 && buffer.size() >= size &&
           buffer.size() < size + (size / 4);
  });
  if (found == buffers_.end()) {
    if (buffers_.size() == most_buffers) buffers_.erase(buffers_.begin());
    // The next one may be a little larger.
    found = buffers_.emplace(buffers_.end(), size + (size / 16));
  }
  Buffer buffer = *found;
  buffer.size_ = size;
  return buffer;
}

void advise_huge_pages(void* memory, std::size_t size) {
  if (size >= 2 * huge_page && std::align(huge_page, huge_page, memory, size) != nullptr)
    madvise(memory, size / huge_page * huge_page, MADV_HUGEPAGE);
}

std::size_t physical_memory() {
  static const std::size_t bytes = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) * page_size();
  return bytes;
}

std::string describe_bytes(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units.at(unit));
}

}  // namespace firstk
