#include "lib/io/categories/level_coder.h"

#include <algorithm>
#include <cmath>

#include "lib/base/random.h"
#include "lib/io/common/numbers.h"
#include "lib/io/common/text.h"

namespace firstk {
namespace {

// Stored models depend on this: FNV-1a of the level, mixed with the position by SplitMix64.
std::uint32_t hash_of_level(std::size_t position, std::string_view level, int bits) {
  std::uint64_t sum = 0xcbf29ce484222325U;
  for (const unsigned char byte : level) sum = (sum ^ byte) * 0x100000001b3U;
  return static_cast<std::uint32_t>(Random{position, sum}.next() >>
                                    static_cast<unsigned>(64 - bits));
}

}  // namespace

std::string level_named(std::string_view word) {
  word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
  word = word.substr(0, word.find_last_not_of(' ') + 1);
  if (is_missing(word)) return {};
  if (word.size() > 2 && word.ends_with(".0") &&
      word.find_first_not_of("-0123456789") == word.size() - 2)
    word.remove_suffix(2);
  return parse_boolean(word) ? lower_case(word) : normalized(word);
}

void sort_levels(std::vector<std::string>& levels) {
  std::vector<std::tuple<bool, double, std::string>> keys;
  keys.reserve(levels.size());
  for (std::string& level : levels) {
    const double number = parse_real(level).value_or(NAN);
    const bool is_empty = level.empty();
    keys.emplace_back(is_empty, std::isnan(number) ? HUGE_VAL : number, std::move(level));
  }
  std::ranges::sort(keys);
  for (std::size_t i = 0; i < keys.size(); ++i) levels[i] = std::move(std::get<2>(keys[i]));
}

std::uint32_t LevelCoder::code_of(std::string_view word) {
  std::string level = level_named(word);
  if (hash_bits_ > 0) return hash_of_level(position_, level, hash_bits_);
  const Lock lock(mutex_);
  return codes_.try_emplace(std::move(level), static_cast<std::uint32_t>(codes_.size()))
      .first->second;
}

std::vector<std::string> LevelCoder::levels() const {
  const Lock lock(mutex_);
  std::vector<std::string> levels(codes_.size());
  for (const auto& [level, code] : codes_) levels[code] = level;
  return levels;
}

}  // namespace firstk
