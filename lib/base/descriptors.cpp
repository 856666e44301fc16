#include "lib/base/descriptors.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>

#include "lib/base/parse.h"

namespace firstk {
namespace {

// opendir would allocate, so this asks the kernel for the entries itself.
template <class Visit>
void for_each_descriptor(Visit visit) {
  const int folder = open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  alignas(dirent64) std::array<char, 4096> entries{};
  long size = 0;
  while ((size = syscall(SYS_getdents64, folder, entries.data(), entries.size())) > 0) {
    for (const char* next = entries.data(); next < entries.data() + size;) {
      const int number = parse_strictly<int>(next + offsetof(dirent64, d_name)).value_or(folder);
      if (number != folder) visit(number);
      next += reinterpret_cast<const dirent64*>(next)->d_reclen;
    }
  }
  close(folder);
}

}  // namespace

std::size_t open_descriptors() {
  std::size_t count = 0;
  for_each_descriptor([&](int /*number*/) { ++count; });
  return count;
}

std::size_t descriptor_limit() { return static_cast<std::size_t>(sysconf(_SC_OPEN_MAX)); }

void close_listed_descriptors() {
  for_each_descriptor([](int number) {
    if (number > STDERR_FILENO) close(number);
  });
}

}  // namespace firstk
