#pragma once

#include <cstdint>

namespace firstk {

/// The three kinds of numbers in a job: those placed once, those sent in each round, and those
/// that come back.
enum class Payload : std::uint8_t { data, operand, result };

/// How many times larger than the simulated ones a job's blocks are taken to be, so that a small
/// job can stand in for a large one.
struct Magnification {
  double data = 1;
  double operand = 1;
  double result = 1;

  [[nodiscard]] double of(Payload payload) const {
    if (payload == Payload::data) return data;
    return payload == Payload::operand ? operand : result;
  }
};

}  // namespace firstk
