#pragma once

#include <cstddef>
#include <vector>

#include "lib/base/time.h"

namespace firstk {

/// One worker's speed over the rounds, in bounded memory: neighbouring rounds merge as they grow.
class SpeedHistory {
 public:
  static constexpr std::size_t capacity = 256;

  /// The rounds in each value, in a run of `rounds` rounds.
  static std::size_t stride_for(std::size_t rounds);

  /// The work and the time of a round may be added apart, and late.
  void add(std::size_t round, double flops, Seconds busy);

  [[nodiscard]] double flops() const { return total_.flops; }
  [[nodiscard]] Seconds busy() const { return total_.busy; }
  [[nodiscard]] double gflops() const { return total_.gflops(); }

  /// Rounds in which it had no work show its overall speed.
  [[nodiscard]] std::vector<double> values(std::size_t rounds) const;

 private:
  struct Bucket {
    double flops = 0;
    Seconds busy = 0;

    [[nodiscard]] double gflops() const { return busy > 0 ? flops / busy / 1e9 : 0; }
  };

  void extend_to(std::size_t rounds);

  std::vector<Bucket> buckets_;
  std::size_t stride_ = 1;
  Bucket total_;
};

}  // namespace firstk
