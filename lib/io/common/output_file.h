#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "lib/base/descriptor.h"

namespace firstk {

class StagedFile;

/// A file that appears whole when it is committed, or not at all. Until then an existing file is
/// untouched, so the path may be that of a mapped input. Symbolic links are followed. Devices,
/// pipes and names of descriptors, such as /dev/stdout, are written directly.
class OutputFile {
 public:
  /// Throws InputError where the path cannot be written. A named pipe waits here for its reader.
  /// A private file is for its owner alone, whatever the umask and the file that it replaces.
  explicit OutputFile(const std::string& path, bool is_private = false);
  static OutputFile standard_output();

  OutputFile(OutputFile&& other) noexcept;
  OutputFile& operator=(OutputFile&& other) noexcept;
  ~OutputFile();

  /// Unbuffered. Throws RunError, after which the file cannot be committed.
  void write(std::span<const std::byte> bytes);
  void write(std::string_view text);

  /// Ends the writing, and waits until the file and its name are on the disk. Throws RunError.
  void commit();

  [[nodiscard]] const std::string& path() const { return path_; }
  /// In bytes. Unknown for what is written directly.
  [[nodiscard]] std::optional<std::uint64_t> free_space() const;

 private:
  OutputFile(std::string name, Descriptor stream);
  void require_open() const;
  void release();
  [[noreturn]] void abandon(int code);

  std::string path_;
  // While the file is open, exactly one of these is set.
  Descriptor stream_;
  std::unique_ptr<StagedFile> staged_;
};

}  // namespace firstk
