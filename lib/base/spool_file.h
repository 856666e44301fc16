#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "lib/base/descriptor.h"

namespace firstk {

/// TMPDIR or else /tmp, but /var/tmp where that folder is itself in memory and /var/tmp is not.
std::string spool_folder();

/// A file without a name in the spool folder. It goes with the object and its mappings, or with the
/// process. All functions throw InputError.
class SpoolFile {
 public:
  SpoolFile();

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Adds zeros and takes their room now: a full disk would answer a mapped write with SIGBUS.
  void extend(std::size_t bytes);
  /// Takes at most half of the free room, since a stream may be endless and is yet to be parsed.
  void append(std::span<const std::byte> bytes);

  /// All of it, writable. The kernel may write these pages out and drop them.
  [[nodiscard]] std::shared_ptr<std::byte> map() const;

 private:
  void require_room(std::size_t bytes, std::size_t left_free) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string folder_;
  Descriptor descriptor_;
  std::size_t size_ = 0;
};

}  // namespace firstk
