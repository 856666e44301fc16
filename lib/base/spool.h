#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "lib/base/bytes.h"

namespace firstk {

// Arrays that grow with the input. Each is in memory if it fits what is left of the memory budget,
// and else in a mapped spool file. Making one throws InputError where that has no room.

/// Writable, uninitialised memory, aligned for any number. Copies share it.
class SpoolBuffer {
 public:
  SpoolBuffer() = default;
  explicit SpoolBuffer(std::size_t size);

  [[nodiscard]] Bytes bytes() const { return Bytes(as<std::byte>(), memory_); }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(memory_.get()), size_ / sizeof(T)};
  }

 private:
  std::shared_ptr<std::byte> memory_;
  std::size_t size_ = 0;
};

void* allocate_spooled(std::size_t size);
void free_spooled(void* memory) noexcept;

template <class T>
struct SpoolAllocator {
  using value_type = T;

  SpoolAllocator() = default;
  template <class Other>
  explicit SpoolAllocator(const SpoolAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_spooled(count * sizeof(T))); }
  void deallocate(T* values, std::size_t /*count*/) { free_spooled(values); }
  bool operator==(const SpoolAllocator&) const = default;
};

/// Best given its size at once, since each growth may make a new file.
template <class T>
class SpoolVector : public std::vector<T, SpoolAllocator<T>> {
  using Base = std::vector<T, SpoolAllocator<T>>;

 public:
  using Base::Base;
  SpoolVector(const std::vector<T>& values) : Base(values.begin(), values.end()) {}

  /// Hands the values over without copying them.
  [[nodiscard]] Bytes into_bytes() && {
    auto owner = std::make_shared<const Base>(std::move(*this));
    const auto view = std::as_bytes(std::span(*owner));
    return Bytes(view, std::move(owner));
  }

  friend bool operator==(const SpoolVector& a, const SpoolVector& b) {
    return static_cast<const Base&>(a) == static_cast<const Base&>(b);
  }
};

}  // namespace firstk
