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

using SlowIntervals = std::function<std::vector<SlowInterval>(WorkerId worker, std::size_t round)>;

/// The slowness that --straggle injects. It depends on nothing but its arguments, so every scheme
/// meets the same. Schedules never see it.
class Slowness {
 public:
  /// Throws InputError.
  Slowness(std::span<const std::string> specs, std::size_t workers, std::uint64_t seed);

  explicit Slowness(Slowdown slowdown) : patterns_{{std::move(slowdown), nullptr, 0, SIZE_MAX}} {}

  /// Without the speed, which is not the slowness's to say.
  [[nodiscard]] Pace pace(WorkerId worker, std::size_t round) const;

  /// The mean over the worker's own work.
  [[nodiscard]] double slowdown(WorkerId worker, std::size_t round) const {
    return pace(worker, round).slowdown_over();
  }

 private:
  struct Pattern {
    /// One of these two is set.
    Slowdown slowdown;
    SlowIntervals intervals;
    std::size_t from = 0;
    std::size_t until = 0;
  };

  std::vector<Pattern> patterns_;
};

}  // namespace firstk
