#include "lib/io/common/staged_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/statvfs.h>

#include <cerrno>
#include <cstdio>
#include <random>
#include <system_error>

namespace firstk {
namespace {

void require(bool succeeded) {
  if (!succeeded) throw std::system_error(errno, std::generic_category());
}

// Not made from the target's name, which may already be as long as a name can be.
std::string unused_name() {
  std::random_device random;
  return fmt::format(".firstk-{:08x}{:08x}.tmp", random(), random());
}

}  // namespace

StagedFile::StagedFile(const std::filesystem::path& target, bool is_private)
    : name_(target.filename()), is_private_(is_private) {
  const std::filesystem::path folder = target.has_parent_path() ? target.parent_path() : ".";
  folder_ = Descriptor(open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  require(static_cast<bool>(folder_));
  inspect_target();

  // The kernel reclaims a file without a name however the process ends. Naming it needs /proc.
  file_ = Descriptor(openat(folder_.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, creation_mode()));
  if (file_ && access(descriptor_path().c_str(), F_OK) == 0) return;

  // Only a probe: a named temporary must not lie around while the job runs.
  create_named();
  discard();
}

void StagedFile::inspect_target() {
  struct statx target{};
  if (statx(folder_.get(), name_.c_str(), 0, STATX_BASIC_STATS, &target) != 0) {
    require(errno == ENOENT);
    return;
  }
  replaced_ = target;
  // A rename would ignore that the file is write-protected.
  require(faccessat(folder_.get(), name_.c_str(), W_OK, AT_EACCESS) == 0);

  // Two cases in which a file can be written but not replaced: it is a mount point, or it is
  // another user's in a sticky folder.
  constexpr unsigned mount_root = 0x2000;  // STATX_ATTR_MOUNT_ROOT, which old headers lack
  if ((target.stx_attributes & mount_root) != 0) {
    throw std::system_error(EBUSY, std::generic_category());
  }
  struct stat folder{};
  require(fstat(folder_.get(), &folder) == 0);
  const uid_t user = geteuid();
  const bool owner = user == 0 || user == target.stx_uid || user == folder.st_uid;
  if ((folder.st_mode & S_ISVTX) != 0 && !owner) {
    throw std::system_error(EPERM, std::generic_category());
  }
}

// The replacement for a private file must never be open to others, however briefly.
mode_t StagedFile::creation_mode() const { return replaced_ || is_private_ ? 0600 : 0666; }

std::string StagedFile::descriptor_path() const {
  return fmt::format("/proc/self/fd/{}", file_.get());
}

void StagedFile::create_named() {
  std::string name = unused_name();
  const int number =
      openat(folder_.get(), name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, creation_mode());
  require(number >= 0);
  file_ = Descriptor(number);
  temporary_name_ = std::move(name);
}

void StagedFile::discard() {
  file_ = Descriptor();
  if (!temporary_name_.empty()) unlinkat(folder_.get(), temporary_name_.c_str(), 0);
  temporary_name_.clear();
}

int StagedFile::descriptor() {
  if (!file_) create_named();
  return file_.get();
}

// On ext4, blocks not allocated beforehand are written out within the rename, which doubles the
// time.
void StagedFile::reserve(std::size_t size) {
  constexpr std::size_t worthwhile = std::size_t{4} << 20U;
  if (size < worthwhile) return;
  const int file = descriptor();
  fallocate(file, FALLOC_FL_KEEP_SIZE, lseek(file, 0, SEEK_CUR), static_cast<off_t>(size));
}

bool StagedFile::link_as(const std::string& name) const {
  const std::string source = descriptor_path();
  return linkat(AT_FDCWD, source.c_str(), folder_.get(), name.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

void StagedFile::publish() {
  const int file = descriptor();
  if (replaced_ && !is_private_) {
    // As far as allowed: few may give a file away, and some file systems have no modes.
    [[maybe_unused]] const bool owned = fchown(file, replaced_->stx_uid, replaced_->stx_gid) == 0 ||
                                        fchown(file, geteuid(), replaced_->stx_gid) == 0;
    fchmod(file, replaced_->stx_mode & ALLPERMS);
  }
  // Network file systems also report a failed write only now. EINVAL means that there is no
  // syncing.
  require(fsync(file) == 0 || errno == EINVAL);
  take_name();
  // A folder that may be written but not read cannot be synced.
  const Descriptor folder(openat(folder_.get(), ".", O_RDONLY | O_CLOEXEC));
  require(!folder || fsync(folder.get()) == 0 || errno == EINVAL);
}

void StagedFile::take_name() {
  if (temporary_name_.empty()) {
    if (link_as(name_)) return;
    // A link cannot replace a file; a rename can.
    std::string name = unused_name();
    require(link_as(name));
    temporary_name_ = std::move(name);
  }
  require(renameat(folder_.get(), temporary_name_.c_str(), folder_.get(), name_.c_str()) == 0);
  temporary_name_.clear();
}

std::optional<std::uint64_t> StagedFile::free_space() const {
  struct statvfs disk{};
  if (fstatvfs(folder_.get(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
  return std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

}  // namespace firstk
