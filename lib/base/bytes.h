#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace firstk {

/// Read-only memory that keeps its owner alive. Copies and slices share it.
class Bytes {
 public:
  Bytes() = default;

  /// With no owner the memory is borrowed, and must outlive every copy.
  explicit Bytes(std::span<const std::byte> view, std::shared_ptr<const void> owner = nullptr)
      : view_(view), owner_(std::move(owner)) {}

  template <class T, class Allocator = std::allocator<T>>
  static Bytes adopt(std::vector<T, Allocator> values) {
    auto owner = std::make_shared<const std::vector<T, Allocator>>(std::move(values));
    const auto view = std::as_bytes(std::span(*owner));
    return Bytes(view, std::move(owner));
  }

  [[nodiscard]] const std::byte* data() const { return view_.data(); }
  [[nodiscard]] std::size_t size() const { return view_.size(); }
  [[nodiscard]] std::span<const std::byte> view() const { return view_; }

  [[nodiscard]] Bytes slice(std::size_t offset, std::size_t size) const {
    return Bytes(view_.subspan(offset, size), owner_);
  }

  /// The memory must be aligned for T.
  template <class T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(data()), size() / sizeof(T)};
  }

 private:
  std::span<const std::byte> view_;
  std::shared_ptr<const void> owner_;
};

/// Has the processor fetch their start.
inline void prefetch(const Bytes& bytes) {
  constexpr std::size_t cache_line = 64;
  for (std::size_t at = 0; at < std::min(bytes.size(), 32 * cache_line); at += cache_line) {
    __builtin_prefetch(bytes.data() + at);
  }
}

/// Writable, uninitialised memory, aligned for any number. Large buffers ask for huge pages.
/// Copies share the memory.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t size);
  Buffer(std::shared_ptr<std::byte> memory, std::size_t size)
      : memory_(std::move(memory)), size_(size) {}

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Bytes bytes() const { return Bytes({data(), size_}, memory_); }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
  }

 private:
  friend class BufferPool;

  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
};

/// Hands out large buffers again once nothing refers to them, which spares the kernel clearing new
/// pages. For one thread at a time.
class BufferPool {
 public:
  Buffer take(std::size_t size);

 private:
  std::vector<Buffer> buffers_;
};

/// Asks for huge pages, where this much memory can hold some.
void advise_huge_pages(void* memory, std::size_t size);

/// A vector of zeros. For a long one, huge pages cost far less to touch than ordinary ones.
template <class T = double>
std::vector<T> zeros(std::size_t size) {
  std::vector<T> vector;
  vector.reserve(size);
  advise_huge_pages(vector.data(), size * sizeof(T));
  vector.resize(size);
  return vector;
}

/// The machine's memory in bytes.
std::size_t physical_memory();

/// Such as "1.5 GB".
std::string describe_bytes(double bytes);

}  // namespace firstk
