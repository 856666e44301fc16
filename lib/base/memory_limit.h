#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace firstk {

/// Memory that all processes of a control group share, as in a container or a Slurm step.
struct GroupMemory {
  /// Tells the group from the others of its machine.
  std::uint64_t group = 0;
  std::uint64_t bytes = 0;
  static auto fields(auto& m) { return std::tie(m.group, m.bytes); }
};

/// The limits of this process's control groups, outermost first. Each is below the one before and
/// the machine's memory, since no other can bind. `root` stands for "/".
std::vector<GroupMemory> group_memory(const std::string& root = "/");

/// The bytes that this process may use if it shares with no other: the machine's memory, or less
/// under a limit of its address space or of a control group.
std::size_t memory_limit();

/// The bytes that this machine could hand out now without swapping. 0 where that is unknown.
std::size_t free_memory();

}  // namespace firstk
