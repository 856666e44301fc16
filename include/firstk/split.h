#pragma once

#include <string>

#include "firstk/detail/export.h"

namespace firstk {

/// How a polynomial code cuts a product: A into m × p blocks, and B into p × n.
struct Split {
  int m = 1;
  int n = 1;
  int p = 1;

  bool operator==(const Split&) const = default;

  /// Such as "4,1,1".
  [[nodiscard]] FIRSTK_API std::string text() const;
};

}  // namespace firstk
