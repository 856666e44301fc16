#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>

namespace firstk::test {

/// A long sweep takes one case in this many. Sanitizers slow the simulator about tenfold, so
/// scripts/sanitize sets it, and the plain build runs the sweeps whole.
inline std::uint64_t sweep_stride() {
  const char* given = std::getenv("FIRSTK_SWEEP_STRIDE");
  return given != nullptr ? std::stoull(given) : 1;
}

/// How many of a sweep's cases to run.
inline std::uint64_t trials(std::uint64_t all) { return 1 + ((all - 1) / sweep_stride()); }

}  // namespace firstk::test
