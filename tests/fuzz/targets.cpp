#include "tests/fuzz/targets.h"

namespace firstk::test {

// A new target is a file in this folder, an entry here, and its parser's sources in scripts/fuzz.
std::vector<FuzzTarget> fuzz_targets() { return {frames_target(), messages_target()}; }

}  // namespace firstk::test
