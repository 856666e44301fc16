#pragma once

#include <span>

#include "lib/base/descriptor.h"

namespace firstk {

/// Memory that another process can map by its descriptor. Its methods throw RunError.
class SharedMemory {
 public:
  SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  /// Keeps the content, but may move it.
  void grow_to(std::size_t size);
  /// Gives the pages from this offset on back to the system.
  void release_from(std::size_t offset) const;
  /// Over a Unix socket.
  void send_descriptor(int socket) const;

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }

 private:
  Descriptor file_;
  std::span<std::byte> bytes_;
};

}  // namespace firstk
