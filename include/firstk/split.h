#pragma once

#include <string>
#include <string_view>

#include "firstk/detail/export.h"

namespace firstk {

/// How a polynomial code cuts a product: A into m × p blocks, and B into p × n.
struct Split {
  int m = 1;
  int n = 1;
  int p = 1;

  bool operator==(const Split&) const = default;

  /// How many replies decode.
  [[nodiscard]] double threshold() const { return (1.0 * p * m * n) + p - 1; }

  /// Such as "4,1,1".
  [[nodiscard]] FIRSTK_API std::string text() const;
  /// Throws InputError.
  static Split parse(std::string_view text);
};

}  // namespace firstk
