#pragma once

#include <cstdint>
#include <map>
#include <vector>

namespace firstk {

/// Each chunk's next iteration. Counting by chunk keeps the count right when chunks change hands.
class ChunkClocks {
 public:
  ChunkClocks(std::size_t chunks, std::uint64_t first)
      : next_(chunks, first), counts_{{first, chunks}} {}

  [[nodiscard]] std::size_t size() const { return next_.size(); }
  [[nodiscard]] std::uint64_t next(std::size_t chunk) const { return next_[chunk]; }
  [[nodiscard]] std::uint64_t slowest() const { return counts_.begin()->first; }

  void set(std::size_t chunk, std::uint64_t next) {
    ++counts_[next];
    if (--counts_[next_[chunk]] == 0) counts_.erase(next_[chunk]);
    next_[chunk] = next;
  }

 private:
  std::vector<std::uint64_t> next_;
  /// Of the chunks at each iteration.
  std::map<std::uint64_t, std::size_t> counts_;
};

}  // namespace firstk
