#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "lib/base/saved_state.h"
#include "lib/wire/messages.h"

namespace firstk {

/// All that a job's result depends on, by the names that a refusal uses. The format has an option
/// under its flag: see `flag_of`.
using JobFacts = std::map<std::string, std::string>;

/// A job after some steps. docs/clusters.md gives the format.
struct Checkpoint {
  JobFacts job;
  std::uint64_t steps = 0;
  bool finished = false;
  SavedState::Parts state;

  [[nodiscard]] Bytes to_bytes() const;
  /// Reads what this or any earlier release wrote. Throws InputError.
  static Checkpoint from_bytes(const Bytes& bytes);
};

/// A shard for each of the first 256 workers, so that `tolerate` of them may be lost.
std::vector<Shard> shards_of(const Bytes& checkpoint, std::size_t workers, std::size_t tolerate);

/// The checkpoints of which there are enough sound shards.
std::vector<Checkpoint> checkpoints_in(std::span<const Shard> shards);

}  // namespace firstk
