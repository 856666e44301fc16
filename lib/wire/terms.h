#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "lib/model/curvature_request.h"
#include "lib/model/mini_batch.h"

// What several messages are made of. `fields` lists what crosses the wire, in order.

namespace firstk {

using WorkerId = std::size_t;
/// Names data that has been placed on the workers.
using DataId = std::size_t;
/// Names one panel of placed data on one worker, and the work on it in each round.
using UnitId = std::size_t;
using RoundId = std::size_t;

inline constexpr std::size_t most_workers = 4096;
inline constexpr WorkerId any_worker = SIZE_MAX;

/// A part of a worker's own work in a round, from 0 to 1, in which it is slower still.
struct SlowInterval {
  double from = 0;
  double to = 0;
  double factor = 1;
  static auto fields(auto& m) { return std::tie(m.from, m.to, m.factor); }
};

struct Pace {
  double flops_per_second = 0;  ///< 0 is unpaced.
  double slowdown = 1;          ///< Infinity tells the worker to exit without a word.
  std::vector<SlowInterval> intervals;

  /// The mean over a part of the worker's own work. Work for others comes after 1.
  [[nodiscard]] double slowdown_over(double from = 0, double to = 1) const {
    double lost = 0;
    for (const SlowInterval& interval : intervals) {
      lost += (interval.factor - 1) *
              std::max(0.0, std::min(to, interval.to) - std::max(from, interval.from));
    }
    return lost > 0 ? slowdown * (1 + (lost / (to - from))) : slowdown;
  }

  static auto fields(auto& m) { return std::tie(m.flops_per_second, m.slowdown, m.intervals); }
};

/// Makes a round's units gradients, at the parameters in its operand.
struct GradientSpec {
  enum class Form : std::uint8_t {
    combined,   ///< A result is the combination of the unit's chunks.
    folded,     ///< A unit is one chunk, and a result sums a subtree of them: see TreeSum.
    pipelined,  ///< As `combined`, but only one slot is computed anew.
    last = pipelined,
  };

  /// A built-in loss, or a model of the user's own.
  std::string model;
  Form form = Form::combined;
  MiniBatch batch;
  /// Asks for these sums in place of the gradient.
  std::optional<CurvatureRequest> curvature;
  static auto fields(auto& m) {
    return std::tie(m.model, m.form, m.batch.seed, m.batch.step, m.batch.fraction, m.curvature);
  }
};

}  // namespace firstk
