#include "lib/base/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "lib/base/bytes.h"

namespace firstk {

std::size_t memory_limit() {
  std::size_t limit = physical_memory();
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY) {
    // OpenBLAS maps a buffer at its first product, and tries for ever if it cannot.
    constexpr std::size_t for_blas = std::size_t{160} << 20U;
    std::size_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const std::size_t taken = for_blas + (pages * static_cast<std::size_t>(getpagesize()));
    limit = std::min(limit, address_space.rlim_cur - std::min(taken, address_space.rlim_cur));
  }
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (!line.starts_with("0::/")) continue;
    // Each group above ours may have a limit too. One without says "max".
    for (std::filesystem::path group = line.substr(4);; group = group.parent_path()) {
      std::size_t bytes = 0;
      if (std::ifstream("/sys/fs/cgroup" / group / "memory.max") >> bytes)
        limit = std::min(limit, bytes);
      if (group.empty()) break;
    }
  }
  return limit;
}

}  // namespace firstk
