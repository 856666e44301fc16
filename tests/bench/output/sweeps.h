#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "bench/output/output.h"

namespace firstk::test {

/// A finished run on two workers, of which the second wastes its time and is then lost.
inline lab::Run run_taking(Seconds total) {
  return {.seed = 7,
          .total = total,
          .encode = total / 8,
          .send = total / 4,
          .wait = total / 2,
          .decode = total / 8,
          .round_seconds = {total / 8, total / 2},
          .over_ideal = 1.25,
          .storage = 1.5,
          .wasted = 0.25,
          .bytes_to_workers = 5'000'000'000,
          .bytes_from_workers = 4096,
          .losses = {{total / 2, 0.5}, {total, 0.25}},
          .time_to_target = total,
          .recovered_fraction = 0.75,
          .activity = {.spans = {{0, 0, total / 2}, {1, 0, total / 4, false}},
                       .lost = {{1, total / 4}},
                       .round_ends = {total / 8, total}}};
}

/// Two finished cases and a failed one. tests/samples/bench-1.* were written from it.
inline lab::Results small_sweep() {
  const std::string pattern = "slow:workers=1,factor=5";
  return {.job = "train",
          .workload = "100 rows",
          .platform = "local workers",
          .pace = 0.5,
          .target = 0.25,
          .command = "firstk bench train",
          .known_schemes = {"steered", "bsp", "gc"},
          .outcomes = {{{"steered", 1, pattern, 2}, {run_taking(1), run_taking(3)}},
                       {{"bsp", {}, pattern, 2}, {run_taking(4)}},
                       {{"gc", 1, pattern, 2}, {run_taking(2), {.failure = "too few workers"}}}}};
}

/// The table, the CSV, the JSON, the page, and then each figure.
inline std::vector<std::string> every_output(const lab::Results& results) {
  std::vector<std::string> all{results_table(results), results_csv(results), results_json(results),
                               results_html(results)};
  for (const lab::Figure& figure : figures(results)) all.push_back(figure.svg);
  return all;
}

inline bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace firstk::test
