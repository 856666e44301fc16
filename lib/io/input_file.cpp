#include "lib/io/input_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <vector>

#include "lib/base/fail.h"
#include "lib/base/memory_budget.h"
#include "lib/base/spool_file.h"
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
  MemoryClaim claim;
};

constexpr std::size_t longest_read = std::size_t{1} << 20U;

// Returns 0 at the end.
std::size_t read_some(const std::string& path, const Descriptor& file, std::span<std::byte> room) {
  for (;;) {
    const ssize_t count = read(file.get(), room.data(), std::min(room.size(), longest_read));
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno != EINTR) cannot_read(path, errno);
  }
}

Bytes spool_stream(const std::string& path, const Descriptor& file, Bytes start) {
  SpoolFile spool;
  spool.append(std::exchange(start, {}).view());
  std::vector<std::byte> piece(longest_read);
  while (const std::size_t count = read_some(path, file, piece)) {
    spool.append(std::span(piece).first(count));
  }
  const std::shared_ptr<std::byte> mapping = spool.map();
  return Bytes({mapping.get(), spool.size()}, mapping);
}

// Grows by remapping, which neither copies nor holds the content twice.
Bytes read_stream(const std::string& path, const Descriptor& file) {
  constexpr std::size_t first_size = std::size_t{1} << 16U;
  void* start =
      mmap(nullptr, first_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) cannot_read(path, errno);
  auto memory = std::make_shared<Mapping>(start, first_size);

  std::size_t used = 0;
  std::size_t count = 0;
  do {
    if (used == memory->size) {
      start = mremap(memory->start, used, 2 * used, MREMAP_MAYMOVE);
      if (start == MAP_FAILED) cannot_read(path, errno);
      memory->start = start;
      memory->size = 2 * used;
    }
    count = read_some(path, file, {memory->data() + used, memory->size - used});
    used += count;
  } while (count > 0 && memory->claim.grow(count));
  if (used == 0) return {};
  const std::span<const std::byte> view(memory->data(), used);
  Bytes content(view, std::move(memory));
  return count == 0 ? content : spool_stream(path, file, std::move(content));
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
