#pragma once

#include <sched.h>

namespace firstk {

/// The cores that this process may run on.
inline int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

}  // namespace firstk
