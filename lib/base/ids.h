#pragma once

#include <cstddef>
#include <cstdint>

namespace firstk {

using WorkerId = std::size_t;
/// Names data that has been placed on the workers.
using DataId = std::size_t;
/// Names one panel of placed data on one worker, and the work on it in each round.
using UnitId = std::size_t;
using RoundId = std::size_t;

inline constexpr std::size_t most_workers = 4096;
inline constexpr WorkerId any_worker = SIZE_MAX;

}  // namespace firstk
