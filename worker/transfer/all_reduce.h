#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <tuple>

#include "codes/collective/allreduce.h"
#include "lib/wire/peer_messages.h"

namespace firstk {

/// Runs one rank's steps of an all-reduce, for one vector after another.
///
/// A long vector is cut into slabs, each summed on its own and a few at a time. That keeps the
/// numbers in the cache, and lets the phases of a hierarchy overlap.
class AllReduce {
 public:
  using Send = std::function<void(std::size_t rank, Segment)>;

  AllReduce(const AllReduceMethod& method, std::vector<std::size_t> group_sizes, std::size_t rank,
            Send send);

  /// Sums doubles in place. Messages share the memory, so it must not be changed afterwards.
  void start(Buffer values);
  /// May come before its operation has started. Both calls throw WireError for a wrong size.
  void on_segment(std::size_t from, Segment segment);

  [[nodiscard]] bool done() const { return running_.empty(); }
  [[nodiscard]] std::span<const double> sum() const { return values_.as<double>(); }

 private:
  struct Cursor {
    std::size_t step = 0;
    /// Of the step's receives. None until its sends have left.
    std::optional<std::size_t> received;
  };

  /// Returns whether the slab is done.
  bool advance(std::size_t slab, Cursor& cursor);
  void start_slabs();
  const std::vector<AllReduceStep>& steps_for(std::size_t length);

  const AllReduceMethod& method_;
  std::vector<std::size_t> group_sizes_;
  std::size_t rank_;
  Send send_;
  std::size_t slab_length_;
  std::map<std::size_t, std::vector<AllReduceStep>> steps_by_length_;

  std::uint64_t operation_ = 0;
  Buffer values_;
  std::size_t next_slab_ = 0;
  std::map<std::size_t, Cursor> running_;
  /// By operation, slab, sender and tag.
  std::map<std::tuple<std::uint64_t, std::size_t, std::size_t, std::uint64_t>, Bytes> arrived_;
};

}  // namespace firstk
