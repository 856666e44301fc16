#include "lib/base/file_mapping.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>

#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/base/mutex.h"

namespace firstk {
namespace {

std::atomic<bool> inputs_in_place = false;

struct MappedInputs {
  struct Mapping {
    const void* start;
    std::shared_ptr<const WatchedFile> file;
  };

  // A signal handler may come here from a thread that holds it.
  RecursiveMutex mutex;
  std::map<const void*, Mapping> by_end FIRSTK_GUARDED_BY(mutex);
};

// It is never destroyed, since a Dataset of the host's may outlive our statics.
MappedInputs& mapped_inputs() {
  static auto* const inputs = new MappedInputs;
  return *inputs;
}

Bytes register_mapping(void* memory, std::size_t size, const std::shared_ptr<WatchedFile>& file) {
  const std::span content(static_cast<const std::byte*>(memory), size);
  const std::byte* end = content.data() + size;
  const std::shared_ptr<void> owner(memory, [=](void* start) {
    file->stop_watching();
    const Lock lock(mapped_inputs().mutex);
    mapped_inputs().by_end.erase(end);
    munmap(start, size);
  });
  const Lock lock(mapped_inputs().mutex);
  mapped_inputs().by_end[end] = {memory, file};
  return Bytes(content, owner);
}

// A write dates its file as it begins, so one that is still under way would go unnoticed. It holds
// the file's lock, which the usual local file systems also take for one of these calls.
void await_write_under_way(int descriptor) {
  char first = 0;
  if (lseek(descriptor, 0, SEEK_DATA) > 0) lseek(descriptor, 0, SEEK_SET);
  [[maybe_unused]] const auto count = pread(descriptor, &first, 1, 0);
}

bool starts_with_magic(int descriptor, std::string_view magic) {
  std::string start(magic.size(), 0);
  return pread(descriptor, start.data(), start.size(), 0) > 0 && start == magic;
}

// Puts private memory with the same content in place of the first pages.
bool detach_header(void* memory, std::size_t size, int descriptor) {
  size = std::min(size, std::size_t{1} << 17U);
  return mmap(memory, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
              0) != MAP_FAILED &&
         std::cmp_equal(pread(descriptor, memory, size, 0), size);
}

}  // namespace

void read_inputs_in_place() { inputs_in_place = true; }

bool reads_inputs_in_place() { return inputs_in_place; }

Bytes map_input(const std::string& name, int descriptor, const struct stat& status,
                std::string_view array_magic, const std::function<Bytes()>& read_whole) {
  std::error_code no_proc;
  const std::string path =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", descriptor), no_proc);
  const auto file = std::make_shared<WatchedFile>(name, no_proc ? name : path, status);
  await_write_under_way(descriptor);
  if (inputs_in_place || starts_with_magic(descriptor, array_magic)) {
    file->await_next_tick();
    const auto size = static_cast<std::size_t>(status.st_size);
    void* memory = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (memory == MAP_FAILED && errno == ENOMEM) {
      fail<InputError>("cannot read {}: {}; raise ulimit -v, or give a smaller file", name,
                       describe_errno(ENOMEM));
    }
    if (memory != MAP_FAILED) {
      Bytes content = register_mapping(memory, size, file);
      InputWatch::add(file);
      if (inputs_in_place || detach_header(memory, size, descriptor)) return content;
    }
  }
  Bytes content = read_whole();
  file->require_unchanged();
  return content;
}

std::shared_ptr<const WatchedFile> input_mapped_at(const void* address) {
  const Lock lock(mapped_inputs().mutex);
  const auto& all = mapped_inputs().by_end;
  const auto found = all.upper_bound(address);
  if (found == all.end() || std::less()(address, found->second.start)) return nullptr;
  return found->second.file;
}

std::shared_ptr<const WatchedFile> changed_input() {
  const Lock lock(mapped_inputs().mutex);
  for (const auto& [end, mapping] : mapped_inputs().by_end) {
    if (mapping.file->changed()) return mapping.file;
  }
  return nullptr;
}

// The kernel's list follows a file that was renamed, and marks one that was replaced or removed.
std::shared_ptr<WatchedFile> watch_host_mapping(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  std::string path;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    // A line is "start-end permissions offset device inode path", in the order of the addresses.
    if (std::stoull(line.substr(line.find('-') + 1, 16), nullptr, 16) <= wanted) continue;
    path = line.substr(std::min(line.find('/'), line.size()));
    break;
  }
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) status = {};
  auto file = std::make_shared<WatchedFile>(path.empty() ? "a mapped file" : path, path, status);
  file->await_next_tick();
  return file;
}

}  // namespace firstk
