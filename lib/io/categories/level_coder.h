#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "lib/base/mutex.h"

namespace firstk {

/// The level that a word stands for. All words for a missing value are the empty level, and 7.0 is
/// 7, since pandas writes whole numbers so wherever one is missing.
std::string level_named(std::string_view word);

/// Numbers come first, by value. Text follows, by its bytes, and the empty level is last.
void sort_levels(std::vector<std::string>& levels);

/// Gives each level of one column a code. Several threads may use it at once.
class LevelCoder {
 public:
  /// With `hash_bits`, a code is a hash of the column's position and the level, and no level is
  /// kept.
  LevelCoder(std::size_t position, int hash_bits) : position_(position), hash_bits_(hash_bits) {}

  std::uint32_t code_of(std::string_view word);
  /// In the order of their codes.
  [[nodiscard]] std::vector<std::string> levels() const;

 private:
  std::size_t position_;
  int hash_bits_;
  mutable Mutex mutex_;
  std::unordered_map<std::string, std::uint32_t> codes_ FIRSTK_GUARDED_BY(mutex_);
};

}  // namespace firstk
