#include "lib/base/cores.h"

#include <sched.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "lib/base/control_groups.h"

namespace firstk {

int usable_cores() {
  static const std::optional<int> quota = cpu_quota();
  cpu_set_t cores;
  const int allowed = sched_getaffinity(0, sizeof(cores), &cores) == 0 ? CPU_COUNT(&cores) : 1;
  return std::min(allowed, quota.value_or(allowed));
}

std::optional<int> cpu_quota(const std::string& root) {
  std::optional<int> least;
  for (const std::filesystem::path& group : control_groups("cpu", root)) {
    // A group without a quota says "max" in version 2, and -1 in version 1.
    double time = 0;
    double period = 0;
    std::ifstream(group / "cpu.max") >> time >> period;
    std::ifstream(group / "cpu.cfs_quota_us") >> time;
    std::ifstream(group / "cpu.cfs_period_us") >> period;
    if (time <= 0 || period <= 0) continue;
    const int cores = static_cast<int>(std::min<double>(std::ceil(time / period), CPU_SETSIZE));
    least = std::min(cores, least.value_or(cores));
  }
  return least;
}

}  // namespace firstk
