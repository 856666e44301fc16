#pragma once

#include <string>

namespace firstk {

/// The `firstk` program that was built with this library, or else a name to look up in PATH.
std::string default_worker_program();

}  // namespace firstk
