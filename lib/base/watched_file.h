#pragma once

#include <sys/stat.h>

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>

#include "lib/base/descriptor.h"

namespace firstk {

/// An input file, with the size and the time of change that it had when reading began. A file that
/// is replaced or removed has not changed, since whoever reads it keeps the old content. For any
/// thread.
class WatchedFile {
 public:
  /// Messages call it `name`, and `path` leads to it from any folder.
  WatchedFile(const std::string& name, std::string path, const struct stat& status);
  WatchedFile(const WatchedFile&) = delete;
  WatchedFile& operator=(const WatchedFile&) = delete;
  ~WatchedFile();

  /// Once true, it stays so. A signal handler may call this.
  [[nodiscard]] bool changed() const;
  void mark_changed() const { changed_ = true; }
  /// Throws InputError, with the complaint.
  void require_unchanged() const;
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

  /// Waits until a further change would get another time, if the file was written just now.
  void await_next_tick() const;
  /// The file will not be read again, so later changes do not count.
  void stop_watching();
  [[nodiscard]] bool is_watched() const { return watching_; }

  /// Copies `runs` runs of `size` bytes out of a mapping of the file, one behind the other. Where
  /// touching them would raise SIGBUS, this gives zeros, and the file counts as changed.
  void copy(std::size_t runs, std::size_t size,
            const std::function<const std::byte*(std::size_t run)>& start_of, std::byte* to) const;

 private:
  std::string complaint_;
  std::string path_;
  Descriptor descriptor_;
  struct stat status_;
  std::atomic<bool> watching_ = true;
  mutable std::atomic<bool> changed_ = false;
};

}  // namespace firstk
