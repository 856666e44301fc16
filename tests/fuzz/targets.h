#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "tests/support/frames.h"

namespace firstk::test {

/// A parser of bytes from outside, for scripts/fuzz and for the test that replays seeds.
struct FuzzTarget {
  std::string_view name;
  /// Returns whether the parser accepted the input. Any exception is a finding.
  bool (*run)(std::span<const std::byte> input);
  /// Inputs that it accepts, the same on every call.
  std::vector<RawBytes> (*seeds)();
};

std::vector<FuzzTarget> fuzz_targets();

FuzzTarget frames_target();
FuzzTarget messages_target();
std::vector<FuzzTarget> file_targets();

}  // namespace firstk::test
