#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "lib/base/descriptor.h"

namespace firstk {

/// A regular file that takes its name, and the place of any file of that name, only when it is
/// published. Throws std::system_error.
class StagedFile {
 public:
  /// Fails here if publishing is bound to. `target` must not be a symbolic link.
  StagedFile(const std::filesystem::path& target, bool is_private);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() { discard(); }

  /// Where to write the content.
  int descriptor();
  /// A hint that `size` bytes are about to be written.
  void reserve(std::size_t size);
  void publish();

  [[nodiscard]] std::optional<std::uint64_t> free_space() const;

 private:
  void inspect_target();
  void create_named();
  void discard();
  void take_name();
  [[nodiscard]] mode_t creation_mode() const;
  [[nodiscard]] std::string descriptor_path() const;
  [[nodiscard]] bool link_as(const std::string& name) const;

  Descriptor folder_;
  std::string name_;
  bool is_private_;
  std::optional<struct statx> replaced_;
  Descriptor file_;
  std::string temporary_name_;  ///< Empty while the content has no name.
};

}  // namespace firstk
