#pragma once

#include <limits>

namespace firstk {

using Seconds = double;

/// Seconds since an arbitrary start, on a real or a simulated clock.
using Time = double;

inline constexpr Time never = std::numeric_limits<Time>::infinity();

/// The real, monotonic clock. State machines are told the time and never call this.
Time steady_time();

}  // namespace firstk
