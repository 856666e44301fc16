#pragma once

#include <cstddef>

namespace firstk {

/// The bytes that this process may use: the machine's memory, or less under a limit of its address
/// space or of its control group, as containers and Slurm set.
std::size_t memory_limit();

}  // namespace firstk
