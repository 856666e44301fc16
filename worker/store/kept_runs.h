#pragma once

#include <map>

#include "lib/wire/input_messages.h"

namespace firstk {

/// The runs of rows from which a worker has made chunks, so that the next fit on the same input
/// need not fetch them again. They share their memory with those chunks.
///
/// Invariant: it has only runs of an input's latest two placements, under its latest encoding.
class KeptRuns {
 public:
  /// `rows` has those of all the order's runs.
  void keep(const Load& order, const Examples& rows) {
    Kept& kept = inputs_[order.input];
    if (kept.encoding != order.encoding) kept = {order.encoding};
    if (std::exchange(kept.data, order.header.data) != order.header.data)
      kept.earlier = std::exchange(kept.latest, {});
    std::size_t first = 0;
    for (const RowRun& run : order.runs) {
      const std::size_t begin = std::exchange(first, first + run.end - run.begin);
      kept.latest[key_of(run)] = rows.slice({begin, first});
      kept.earlier.erase(key_of(run));
    }
  }

  [[nodiscard]] const Examples* find(const RowsRequest& request) const {
    const auto kept = inputs_.find(request.input);
    if (kept == inputs_.end() || kept->second.encoding != request.encoding) return nullptr;
    for (const Runs* runs : {&kept->second.latest, &kept->second.earlier}) {
      if (const auto run = runs->find(key_of(request.run)); run != runs->end()) return &run->second;
    }
    return nullptr;
  }

  void forget(InputId input) { inputs_.erase(input); }

 private:
  using Key = std::tuple<std::uint64_t, std::uint64_t, std::uint64_t>;
  using Runs = std::map<Key, Examples>;
  struct Kept {
    std::uint64_t encoding = 0;
    DataId data = 0;
    Runs latest;
    Runs earlier;
  };

  static Key key_of(const RowRun& run) { return {run.section, run.begin, run.end}; }

  std::map<InputId, Kept> inputs_;
};

}  // namespace firstk
