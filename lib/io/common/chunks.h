#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

namespace firstk {

// A large text is parsed in chunks, which depend on the text alone and not on the threads. Each
// writes to a slot of the final arrays, sized beforehand by an upper bound.

/// Given a chunk's start and the start of a later line, the first place from there on where a
/// row begins.
using RowBoundary = std::function<const char*(const char* start, const char* line)>;

/// Pieces of whole lines that fit the processor's cache.
std::vector<std::string_view> split_into_chunks(std::string_view text,
                                                const RowBoundary& boundary = nullptr);

/// Calls `work` with 0 to count - 1, on the usable cores. Where calls throw, it stops early and
/// throws what a plain loop would.
void for_each_in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

/// The part of an array that one chunk may fill.
struct Slot {
  std::size_t first = 0;
  std::size_t capacity = 0;
  std::size_t used = 0;
};

/// Lays the slots end to end by their capacities, and returns the sum of those.
std::size_t place_slots(std::span<Slot> slots);

/// Moves the used parts together, and returns their size. Full slots cost nothing. An item is
/// `width` values.
template <class T>
std::size_t close_gaps(std::span<const Slot> slots, T* values, std::size_t width = 1) {
  std::size_t size = 0;
  for (const Slot& slot : slots) {
    if (slot.first != size) {
      const T* first = values + (slot.first * width);
      std::copy(first, first + (slot.used * width), values + (size * width));
    }
    size += slot.used;
  }
  return size;
}

}  // namespace firstk
