#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "lib/base/bytes.h"
#include "lib/base/time.h"

namespace firstk {

/// One rank's vector in a benchmark. Its entries are whole numbers, so every sum is exact.
struct Summand {
  std::size_t rank = 0;
  std::size_t ranks = 0;

  void fill(const Buffer& buffer) const {
    const std::span<double> values = buffer.as<double>();
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = entry(i, rank + 1);
  }

  void check_sum(const Buffer& buffer) const {
    const std::span<const double> values = buffer.as<double>();
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] != entry(i, ranks * (ranks + 1) / 2)) throw std::runtime_error("a wrong sum");
    }
  }

  static double entry(std::size_t index, std::size_t weight) {
    return static_cast<double>(static_cast<std::int64_t>((index + 1) * weight));
  }
};

/// Times an all-reduce, whoever's it is. Prints a line for each size: the bytes, and then this
/// rank's seconds for one sum in each sample.
inline void time_sums(Summand summand, std::size_t samples, std::span<const std::string> sizes,
                      const std::function<void(const Buffer&)>& sum_in_place) {
  const auto barrier = [&] {
    const Buffer token(sizeof(double));
    summand.fill(token);
    sum_in_place(token);
  };
  for (const std::string& size : sizes) {
    const std::size_t bytes = std::stoul(size);
    // Ranks leave a barrier at different times, which would swamp a single short sum.
    std::vector<Buffer> batch(std::clamp<std::size_t>((std::size_t{1} << 20U) / bytes, 1, 32));
    for (Buffer& buffer : batch) buffer = Buffer(bytes);
    std::string line = size;
    for (std::size_t sample = 0; sample <= samples; ++sample) {
      for (const Buffer& buffer : batch) summand.fill(buffer);
      barrier();
      const Time start = steady_time();
      for (const Buffer& buffer : batch) sum_in_place(buffer);
      const Seconds each = (steady_time() - start) / static_cast<double>(batch.size());
      // A rank that checked at once would take a core from those that are still summing.
      barrier();
      for (const Buffer& buffer : batch) summand.check_sum(buffer);
      const bool warm = sample > 0;
      if (warm) line.append(" ").append(std::to_string(each));
    }
    std::puts(line.c_str());
    std::fflush(stdout);
  }
}

/// Calls `run` with the program's arguments. Returns the exit status, and prints any error.
inline int run_program(int argc, char** argv, void (*run)(std::span<const std::string>)) {
  try {
    run(std::vector<std::string>(argv + 1, argv + argc));
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}

}  // namespace firstk
