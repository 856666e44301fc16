#include "lib/base/spool_file.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "lib/base/bytes.h"
#include "lib/base/fail.h"

namespace firstk {
namespace {

bool in_memory(const char* folder) {
  struct statfs system{};
  return statfs(folder, &system) == 0 &&
         (system.f_type == TMPFS_MAGIC || system.f_type == RAMFS_MAGIC);
}

int open_unnamed(const std::string& folder) {
  const int unnamed = open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  if (unnamed >= 0) return unnamed;
  // NFS and others lack O_TMPFILE.
  std::string path = folder + "/.firstk-XXXXXX";
  const int named = mkostemp(path.data(), O_CLOEXEC);
  if (named >= 0) unlink(path.c_str());
  return named;
}

std::string describe(std::size_t bytes) { return describe_bytes(static_cast<double>(bytes)); }

}  // namespace

std::string spool_folder() {
  const char* folder = std::getenv("TMPDIR");
  if (folder == nullptr || *folder == '\0') folder = "/tmp";
  const char* other = "/var/tmp";
  return in_memory(folder) && !in_memory(other) && access(other, W_OK) == 0 ? other : folder;
}

SpoolFile::SpoolFile() : folder_(spool_folder()), descriptor_(open_unnamed(folder_)) {
  if (!descriptor_) refuse(describe_errno(errno));
}

void SpoolFile::extend(std::size_t bytes) {
  require_room(bytes, 0);
  int code = EINTR;
  while (code == EINTR) {
    code = posix_fallocate(descriptor_.get(), static_cast<off_t>(size_), static_cast<off_t>(bytes));
  }
  if (code != 0) refuse(fmt::format("{} for {}", describe_errno(code), describe(bytes)));
  size_ += bytes;
}

void SpoolFile::append(std::span<const std::byte> bytes) {
  require_room(bytes.size(), size_ + bytes.size());
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_.get(), bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) refuse(fmt::format("{} after {}", describe_errno(errno), describe(size_)));
    size_ += static_cast<std::size_t>(count);
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
}

std::shared_ptr<std::byte> SpoolFile::map() const {
  void* start = mmap(nullptr, size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_.get(), 0);
  if (start == MAP_FAILED && errno == ENOMEM) {
    fail<InputError>("cannot map {} for the input; raise ulimit -v, or check the input's sizes",
                     describe(size_));
  }
  if (start == MAP_FAILED) refuse(describe_errno(errno));
  // Where the file system has large pages, filling the file takes far fewer faults.
  madvise(start, size_, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start),
          [size = size_](std::byte* memory) { munmap(memory, size); }};
}

// Just trying would fill the disk for everyone, or raise SIGXFSZ.
void SpoolFile::require_room(std::size_t bytes, std::size_t left_free) const {
  struct statfs system{};
  if (fstatfs(descriptor_.get(), &system) == 0 && system.f_blocks > 0) {
    const std::size_t room = system.f_bavail * static_cast<std::size_t>(system.f_frsize);
    if (bytes + left_free > room) {
      refuse(fmt::format("it needs at least {} more, and {} is free", describe(bytes + left_free),
                         describe(room)));
    }
  }
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size_ + bytes > limit.rlim_cur) {
    fail<InputError>(
        "cannot spool the input to {}: a file may have only {}; raise ulimit -f or "
        "FIRSTK_INPUT_MEMORY",
        folder_, describe(limit.rlim_cur));
  }
}

void SpoolFile::refuse(const std::string& cause) const {
  fail<InputError>(
      "cannot spool the input to {}: {}; set TMPDIR to a folder on a disk with room, or raise "
      "FIRSTK_INPUT_MEMORY",
      folder_, cause);
}

}  // namespace firstk
