#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

// Nothing in detail/ is part of the API.

namespace firstk::detail {

enum class Scalar : std::uint8_t { float64, float32, int64 };

/// A matrix as it passes between the templates of the API and the library.
struct MatrixData {
  Scalar scalar = Scalar::float64;
  std::size_t rows = 0;
  std::size_t cols = 0;
  bool column_major = false;
  const void* values = nullptr;
  /// Null for a dense matrix; else compressed rows, or columns, with offsets from 0.
  const std::uint64_t* offsets = nullptr;
  const std::uint32_t* indices = nullptr;
  /// Null where the memory is borrowed.
  std::shared_ptr<const void> owner;
};

}  // namespace firstk::detail
