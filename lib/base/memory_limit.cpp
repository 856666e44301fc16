#include "lib/base/memory_limit.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include "lib/base/bytes.h"
#include "lib/base/control_groups.h"

namespace firstk {

std::vector<GroupMemory> group_memory(const std::string& root) {
  std::vector<GroupMemory> limits;
  for (const std::filesystem::path& group : control_groups("memory", root)) {
    // A group without a limit says "max" in version 2, and a huge number in version 1.
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      const std::uint64_t outer = limits.empty() ? physical_memory() : limits.back().bytes;
      std::uint64_t bytes = 0;
      // Two containers may know different groups by one path, but not by one inode.
      struct stat folder{};
      if (std::ifstream(group / name) >> bytes && bytes < outer &&
          stat(group.c_str(), &folder) == 0) {
        limits.push_back({folder.st_ino, bytes});
      }
    }
  }
  return limits;
}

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
  for (const GroupMemory& shared : group_memory()) limit = std::min(limit, shared.bytes);
  return limit;
}

std::size_t free_memory() {
  std::ifstream words("/proc/meminfo");
  for (std::string word; words >> word && word != "MemAvailable:";) {
  }
  std::size_t kilobytes = 0;
  words >> kilobytes;
  return kilobytes << 10U;
}

}  // namespace firstk
