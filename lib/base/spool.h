#pragma once

#include <cstddef>
#include <vector>

#include "lib/base/bytes.h"

namespace firstk {

// Arrays that grow with the input. Each is in memory if it fits what is left of the memory budget,
// and else in a mapped spool file. Making one throws InputError where that has no room.

/// A Buffer that counts against the budget.
class SpoolBuffer : public Buffer {
 public:
  SpoolBuffer() = default;
  explicit SpoolBuffer(std::size_t size);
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
  [[nodiscard]] Bytes into_bytes() && { return Bytes::adopt(static_cast<Base&&>(*this)); }

  friend bool operator==(const SpoolVector& a, const SpoolVector& b) {
    return static_cast<const Base&>(a) == static_cast<const Base&>(b);
  }
};

}  // namespace firstk
