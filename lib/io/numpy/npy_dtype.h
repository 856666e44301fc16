#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "lib/matrix/row_source.h"

namespace firstk {

/// How the items of a NumPy dtype become elements.
struct NpyDtype {
  Element element = Element::float64;
  std::size_t item_size = 0;
  /// Null where the items are elements already.
  ItemLoader load = nullptr;
  /// Items of uint64 above the range of int64 load as negative numbers.
  bool may_wrap = false;
  bool boolean = false;
};

/// Looks up a name such as "<f8". Throws InputError unless it is a real, integer or bool type.
NpyDtype find_npy_dtype(const std::string& path, std::string_view name);

}  // namespace firstk
