#pragma once

#include <algorithm>
#include <cstddef>

namespace firstk {

// Each row costs an offset and each feature a weight, however few entries a sparse file has. So one
// wild size or index would cost gigabytes, and only a large file earns a larger dimension.

inline constexpr std::size_t dimension_always_allowed = std::size_t{1} << 26U;
inline constexpr std::size_t dimension_per_entry = 16;

constexpr std::size_t dimension_allowed_for(std::size_t entries) {
  return std::max(dimension_always_allowed, dimension_per_entry * entries);
}

}  // namespace firstk
