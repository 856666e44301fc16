#pragma once

#include <cstdint>
#include <utility>

#include "lib/base/spool.h"
#include "lib/matrix/block.h"

namespace firstk {

/// The arrays of a sparse block as large as an input, to be filled in any order. All start as 0.
template <class T>
struct SpooledRows {
  SpooledRows(std::size_t rows, std::size_t entries)
      : offsets(rows + 1), columns(entries), values(entries) {}

  Block finish(std::size_t cols) && {
    return {{offsets.size() - 1, cols, element_of<T>, true},
            std::move(values).into_bytes(),
            std::move(columns).into_bytes(),
            std::move(offsets).into_bytes()};
  }

  SpoolVector<std::uint64_t> offsets;
  SpoolVector<std::uint32_t> columns;
  SpoolVector<T> values;
};

}  // namespace firstk
