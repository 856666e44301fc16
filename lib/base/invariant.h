#pragma once

#include <cstdio>
#include <cstdlib>

/// States what must always hold, and ends the program where it does not. The condition may be slow,
/// since it is evaluated only where FIRSTK_CHECK_INVARIANTS is set, as it is in every test.
#define FIRSTK_INVARIANT(condition)            \
  (!::firstk::checks_invariants || (condition) \
       ? void()                                \
       : ::firstk::break_off(#condition, __FILE__, __LINE__))

namespace firstk {

inline const bool checks_invariants = std::getenv("FIRSTK_CHECK_INVARIANTS") != nullptr;

[[noreturn]] inline void break_off(const char* condition, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: an invariant does not hold: %s\n", file, line, condition);
  std::abort();
}

}  // namespace firstk
