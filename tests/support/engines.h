#pragma once

#include <map>
#include <string>

namespace firstk::test {

/// Why `--launch` with this value cannot be tested here. Empty where it can.
std::string reason_to_skip(const std::string& launch);

/// Keeps Open MPI on loopback and lets it run as root.
std::map<std::string, std::string> engine_environment();

}  // namespace firstk::test
