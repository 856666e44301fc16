#pragma once

#include <memory>

#include "master/runtime.h"

namespace firstk {

/// Real workers over TCP. The thread that holds the lock runs the sockets, so a round costs no
/// hand-over between threads. While nobody does, a thread of the runtime's own stands in.
std::unique_ptr<Runtime> tcp_runtime();

}  // namespace firstk
