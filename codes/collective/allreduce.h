#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/matrix/block.h"

namespace firstk {

/// Entries of the vector that go to another rank, or come from it. Never empty.
struct Transfer {
  std::size_t rank = 0;
  /// Its phase and step. The same at both ends, and used once between two ranks.
  std::uint64_t tag = 0;
  RowRange entries;
  /// Whether the receiver adds them to its own, rather than overwrites those.
  bool adds = false;
};

/// A rank sends first, and takes its next step once all receives have been applied in order.
/// Entries that it has sent change only after they have arrived, so they need not be copied.
struct AllReduceStep {
  std::vector<Transfer> sends;
  std::vector<Transfer> receives;
};

struct AllReduceRequest {
  /// Consecutive ranks form a group, which its first rank leads. None is empty.
  std::span<const std::size_t> group_sizes;
  std::size_t rank = 0;
  std::size_t length = 0;
  /// A ring cuts no finer than this many entries, since each message has a fixed cost.
  std::size_t least_chunk = 1;
};

/// A way for all ranks to end with the sum of their vectors. Each entry is summed in one place and
/// then copied, so all get the same bits.
struct AllReduceMethod {
  std::string_view name;
  std::vector<AllReduceStep> (*steps)(const AllReduceRequest&) = nullptr;
  bool grouped = false;
};

std::span<const AllReduceMethod> allreduce_methods();

/// Throws InputError.
const AllReduceMethod& find_allreduce(std::string_view name);

/// The sizes of the groups for ranks that are sorted by their `hosts`. A `size` of 0 makes a group
/// of each host, or on a single host groups of the size that takes the fewest steps.
std::vector<std::size_t> form_groups(std::span<const std::string> hosts, std::size_t size);

}  // namespace firstk
