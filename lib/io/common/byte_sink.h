#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "lib/base/bytes.h"
#include "lib/base/spool_file.h"

namespace firstk {

/// Collects a stream of unknown length: in memory, and past the memory budget in a spool file.
class ByteSink {
 public:
  /// Sees each piece before it is kept, and may throw.
  using Watch = std::function<void(std::string_view)>;
  /// A good size for a piece.
  static constexpr std::size_t piece_bytes = std::size_t{1} << 18U;

  explicit ByteSink(Watch watch = nullptr);

  /// Throws InputError where there is no room.
  void append(std::string_view piece);
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] Bytes finish() &&;

 private:
  struct Memory;

  Watch watch_;
  std::size_t size_ = 0;
  std::shared_ptr<Memory> memory_;
  std::unique_ptr<SpoolFile> spool_;
};

}  // namespace firstk
