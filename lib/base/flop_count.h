#pragma once

namespace firstk {

/// The flops that this thread has spent on encoding and decoding. Code that does such arithmetic
/// adds a rough count here, and CodingTimer moves a simulated clock by it.
inline thread_local double counted_flops = 0;

}  // namespace firstk
