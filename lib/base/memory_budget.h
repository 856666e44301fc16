#pragma once

#include <cstddef>

namespace firstk {

/// The bytes of private memory that all inputs of the process may take together: the megabytes in
/// FIRSTK_INPUT_MEMORY, or a default. Throws InputError.
std::size_t memory_budget();

/// A part of the budget, held for as long as the object lives.
class MemoryClaim {
 public:
  MemoryClaim() = default;
  MemoryClaim(const MemoryClaim&) = delete;
  MemoryClaim& operator=(const MemoryClaim&) = delete;
  ~MemoryClaim();

  /// False, and nothing changes, where the budget has less than this left.
  [[nodiscard]] bool grow(std::size_t bytes);

 private:
  std::size_t bytes_ = 0;
};

}  // namespace firstk
