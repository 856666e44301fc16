#include "master/jobs/checkpoint/folder_lock.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <filesystem>

#include "lib/base/fail.h"

namespace firstk {
namespace {

// A new folder survives a power cut only once its parent has been synced.
void make_lasting_folder(const std::filesystem::path& folder) {
  if (std::filesystem::is_directory(folder)) return;
  make_lasting_folder(folder.parent_path());
  std::filesystem::create_directory(folder);
  const Descriptor parent(open(folder.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (parent) fsync(parent.get());
}

}  // namespace

FolderLock::FolderLock(const std::string& folder) {
  try {
    make_lasting_folder(std::filesystem::absolute(folder));
  } catch (const std::system_error& error) {
    fail<InputError>("cannot make the directory {}: {}; give @checkpoint another", folder,
                     error.code().message());
  }
  // NFS locks only a file that is open for writing, so the folder itself will not do.
  file_ = Descriptor(open((folder + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!file_) {
    fail<InputError>("cannot write in {}: {}; give @checkpoint another directory", folder,
                     describe_errno(errno));
  }
  // Any other error means that the file system has no locks.
  if (flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail<InputError>(
        "another job is saving its checkpoints in {}; wait for it to end, or give @checkpoint "
        "another directory",
        folder);
  }
}

// Closing alone would leave the lock to any child that the host has forked.
FolderLock::~FolderLock() { flock(file_.get(), LOCK_UN); }

}  // namespace firstk
