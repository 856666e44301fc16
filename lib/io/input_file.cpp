#include "lib/io/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "lib/base/fail.h"
#include "lib/io/descriptor.h"

namespace firstk {
namespace {

[[noreturn]] void cannot_read(const std::string& path, int code) {
  std::string_view remedy;
  if (code == ENOENT || code == ENOTDIR) remedy = "; check the path";
  if (code == EISDIR) remedy = "; name a file";
  if (code == EACCES) remedy = "; check the permissions of the file and its folders";
  fail<InputError>("cannot read {}: {}{}", path, describe_errno(code), remedy);
}

struct Mapping {
  Mapping(void* memory, std::size_t length) : start(memory), size(length) {}
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { munmap(start, size); }

  [[nodiscard]] std::byte* data() const { return static_cast<std::byte*>(start); }

  void* start;
  std::size_t size;
};

// Grows by remapping, which neither copies nor holds the content twice.
Bytes read_stream(const std::string& path, const Descriptor& file) {
  constexpr std::size_t first_size = std::size_t{1} << 16U;
  const std::size_t limit = physical_memory() / 2;
  void* start =
      mmap(nullptr, first_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) cannot_read(path, errno);
  const auto memory = std::make_shared<Mapping>(start, first_size);

  std::size_t used = 0;
  while (used < limit) {
    if (used == memory->size) {
      const std::size_t size = std::min(2 * used, limit);
      start = mremap(memory->start, memory->size, size, MREMAP_MAYMOVE);
      if (start == MAP_FAILED) cannot_read(path, errno);
      memory->start = start;
      memory->size = size;
    }
    const ssize_t count = read(file.get(), memory->data() + used, memory->size - used);
    if (count == 0) return used == 0 ? Bytes() : Bytes({memory->data(), used}, memory);
    if (count < 0 && errno != EINTR) cannot_read(path, errno);
    if (count > 0) used += static_cast<std::size_t>(count);
  }
  fail<InputError>("cannot read {}: the stream exceeds {}, half of the memory; save it to a file",
                   path, describe_bytes(static_cast<double>(limit)));
}

}  // namespace

void require_readable(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) cannot_read(path, errno);
}

Bytes map_file(const std::string& path) {
  if (path.empty()) fail<InputError>("the path of an input is empty; name a file");
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) cannot_read(path, errno);
  if (S_ISDIR(status.st_mode)) cannot_read(path, EISDIR);
  // Files in /proc have content although their size is zero.
  if (!S_ISREG(status.st_mode) || status.st_size == 0) return read_stream(path, file);

  const auto size = static_cast<std::size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED && errno == ENOMEM) cannot_read(path, errno);
  if (start == MAP_FAILED) return read_stream(path, file);
  const auto mapping = std::make_shared<const Mapping>(start, size);
  return Bytes({mapping->data(), size}, mapping);
}

}  // namespace firstk
