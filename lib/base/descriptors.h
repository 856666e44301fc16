#pragma once

#include <cstddef>

namespace firstk {

/// How many file descriptors this process has open, and how many it may have.
std::size_t open_descriptors();
std::size_t descriptor_limit();

/// Closes all but the standard streams, in a time that does not depend on the limit. It neither
/// allocates nor locks, so a child may call it before its exec.
void close_listed_descriptors();

}  // namespace firstk
