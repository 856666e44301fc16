#pragma once

#include <string_view>

#include "firstk/split.h"

namespace firstk {

/// How many replies decode. The product of three ints may not fit one.
inline double threshold_of(Split split) {
  return (1.0 * split.p * split.m * split.n) + split.p - 1;
}

/// From such as "4,1,1". Throws InputError.
Split parse_split(std::string_view text);

}  // namespace firstk
