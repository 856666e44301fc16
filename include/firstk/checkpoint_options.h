#pragma once

#include <optional>
#include <string>

namespace firstk {

/// --checkpoint, --checkpoint-every and --resume.
struct CheckpointOptions {
  /// Empty takes no checkpoints.
  std::string directory;
  /// Seconds. By default 5, or more where checkpoints would take over 5% of the time.
  std::optional<double> every;
  /// Goes on from the checkpoint there or on the workers. Without one, it starts afresh.
  bool resume = false;
};

}  // namespace firstk
