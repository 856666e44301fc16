#include "lib/base/watched_file.h"

#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstring>
#include <ctime>
#include <thread>
#include <vector>

#include "lib/base/fail.h"

namespace firstk {
namespace {

// A descriptor follows a file that is renamed, but thousands of parts would use up all there are.
constexpr int most_files_followed = 64;
std::atomic<int> files_followed = 0;

std::chrono::nanoseconds since_epoch(const timespec& time) {
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

// The kernel does the reading, so a page beyond the file's end is an error rather than a signal.
bool copy_in_kernel(const std::vector<iovec>& runs, std::byte* to, std::size_t bytes) {
  const iovec target{to, bytes};
  const ssize_t copied = process_vm_writev(getpid(), runs.data(), runs.size(), &target, 1, 0);
  if (copied >= 0 || errno == EFAULT) return std::cmp_equal(copied, bytes);
  // Some sandboxes forbid that call.
  for (const iovec& run : runs) {
    std::memcpy(to, run.iov_base, run.iov_len);
    to += run.iov_len;
  }
  return true;
}

}  // namespace

WatchedFile::WatchedFile(const std::string& name, std::string path, const struct stat& status)
    : complaint_(fmt::format("{} changed or became unreadable while it was in use; start again, "
                             "and save a new version under another name, or rename it over the old",
                             name)),
      path_(std::move(path)),
      status_(status) {
  if (files_followed++ >= most_files_followed) return;
  descriptor_ = Descriptor(open(path_.c_str(), O_PATH | O_CLOEXEC));
}

WatchedFile::~WatchedFile() { --files_followed; }

bool WatchedFile::changed() const {
  if (changed_ || !watching_) return changed_;
  struct stat now{};
  const int error = descriptor_ ? fstat(descriptor_.get(), &now) : stat(path_.c_str(), &now);
  if (error == 0 && now.st_dev == status_.st_dev && now.st_ino == status_.st_ino &&
      (now.st_size != status_.st_size || now.st_mtim.tv_sec != status_.st_mtim.tv_sec ||
       now.st_mtim.tv_nsec != status_.st_mtim.tv_nsec)) {
    mark_changed();
  }
  return changed_;
}

void WatchedFile::require_unchanged() const {
  if (changed()) throw InputError(complaint_);
}

// Files are dated by the kernel's coarse clock, and on some file systems in whole seconds.
void WatchedFile::await_next_tick() const {
  using namespace std::chrono_literals;
  const std::chrono::nanoseconds step = status_.st_mtim.tv_nsec == 0 ? 1s : 1ns;
  for (timespec now{}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    if (status_.st_mtim.tv_sec < now.tv_sec - 1 || status_.st_mtim.tv_sec > now.tv_sec + 1) return;
    const std::chrono::nanoseconds left = since_epoch(status_.st_mtim) + step - since_epoch(now);
    // A time further ahead comes from another machine's clock.
    if (left <= 0s || left > step + 20ms) return;
    std::this_thread::sleep_for(500us);
  }
}

void WatchedFile::stop_watching() {
  if (!changed()) watching_ = false;
}

void WatchedFile::copy(std::size_t runs, std::size_t size,
                       const std::function<const std::byte*(std::size_t)>& start_of,
                       std::byte* to) const {
  // One call takes fewer than 2^31 bytes.
  constexpr std::size_t most_bytes = std::size_t{1} << 29U;
  std::vector<iovec> batch;
  std::size_t bytes = 0;
  const auto flush = [&] {
    if (changed_ || !copy_in_kernel(batch, to, bytes)) {
      mark_changed();
      std::memset(to, 0, bytes);
    }
    to += std::exchange(bytes, 0);
    batch.clear();
  };
  for (std::size_t run = 0; run < runs; ++run) {
    for (std::size_t done = 0; done < size; done += most_bytes) {
      batch.push_back(
          {const_cast<std::byte*>(start_of(run)) + done, std::min(size - done, most_bytes)});
      bytes += batch.back().iov_len;
      if (batch.size() == IOV_MAX || bytes >= most_bytes) flush();
    }
  }
  if (bytes > 0) flush();
}

}  // namespace firstk
