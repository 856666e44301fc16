#include "tests/fuzz/targets.h"

namespace firstk::test {

// A new target is a file in this folder, an entry here, and its parser's sources in scripts/fuzz.
std::vector<FuzzTarget> fuzz_targets() {
  std::vector<FuzzTarget> targets = file_targets();
  targets.insert(targets.end(), {frames_target(), messages_target()});
  return targets;
}

}  // namespace firstk::test
