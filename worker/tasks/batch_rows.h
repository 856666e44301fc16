#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// The rows that one batch draws from a worker's chunks, numbered from 0 in the chunks' order.
class BatchRows {
 public:
  BatchRows() = default;

  /// See chunks_of.
  BatchRows(std::span<const Panel> chunks, const MiniBatch& batch) {
    for (const Panel& panel : chunks) {
      const std::uint64_t number = panel.chunk->number;
      firsts_.push_back(size_);
      for (const RowRange rows : batch.rows_of(number, panel.block.rows)) {
        runs_.push_back({size_, {number, rows}});
        size_ += rows.size();
      }
    }
  }

  [[nodiscard]] std::size_t size() const { return size_; }

  /// The first row in the last `count` chunks.
  [[nodiscard]] std::size_t first_of_last(std::size_t count) const {
    count = std::min(count, firsts_.size());
    return count == 0 ? size_ : firsts_[firsts_.size() - count];
  }

  [[nodiscard]] std::vector<ChunkRows> locate(RowRange wanted) const {
    std::vector<ChunkRows> found;
    for (const auto& [first, run] : runs_) {
      const std::size_t begin = std::max(first, wanted.begin);
      const std::size_t end = std::min(first + run.rows.size(), wanted.end);
      if (begin >= end) continue;
      found.push_back({run.chunk, {run.rows.begin + begin - first, run.rows.begin + end - first}});
    }
    return found;
  }

 private:
  std::vector<std::pair<std::size_t, ChunkRows>> runs_;
  std::vector<std::size_t> firsts_;
  std::size_t size_ = 0;
};

}  // namespace firstk
