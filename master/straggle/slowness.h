#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "lib/wire/messages.h"

namespace firstk {

/// How many times longer a worker takes in a round. Infinite where it is dead.
using Slowdown = std::function<double(WorkerId worker, std::size_t round)>;

/// The slowness that --straggle injects. It depends on nothing but its arguments, so every scheme
/// meets the same. Schedules never see it.
class Slowness {
 public:
  Slowness() = default;
  /// Throws InputError.
  Slowness(std::span<const std::string> specs, std::size_t workers, std::uint64_t seed);

  [[nodiscard]] double slowdown(WorkerId worker, std::size_t round) const;

 private:
  struct Pattern {
    Slowdown slowdown;
    std::size_t from = 0;
    std::size_t until = 0;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace firstk
