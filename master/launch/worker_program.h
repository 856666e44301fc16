#pragma once

#include <string>

namespace firstk {

/// The `firstk` program that was built or installed with this library, or else a name to look up in
/// PATH.
std::string default_worker_program();

}  // namespace firstk
