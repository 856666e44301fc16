#pragma once

#include <cstdint>

namespace firstk {

/// The three kinds of numbers in a job: those placed once, those sent in each round, and those
/// that come back.
enum class Payload : std::uint8_t { data, operand, result };

}  // namespace firstk
