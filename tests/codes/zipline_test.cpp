#include "codes/rows/zipline.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "lib/base/random.h"

namespace firstk::test {
namespace {

using Points = std::vector<std::vector<Tick>>;

constexpr std::array variants{ZipLine::plain, ZipLine::opt, ZipLine::opt_bs};

/// The least spread of all choices, and the earliest end of such a choice.
std::pair<Tick, Tick> brute_force_spread(const Points& points) {
  std::pair<Tick, Tick> best{INT64_MAX, 0};
  std::size_t choices = 1;
  for (const auto& own : points) choices *= own.size();
  for (std::size_t choice = 0; choice < choices; ++choice) {
    std::vector<Tick> times;
    std::size_t digits = choice;
    for (const auto& own : points) {
      times.push_back(own[digits % own.size()]);
      digits /= own.size();
    }
    const auto [earliest, latest] = std::ranges::minmax(times);
    best = std::min(best, {latest - earliest, latest});
  }
  return best;
}

TEST(ZipLine, FindsKnownBarriers) {
  const Points listed{{4, 10, 15, 24, 26}, {0, 9, 12, 20, 31}, {5, 18, 22, 30, 33}};
  Points steady(3);
  for (Tick r = 1; r <= 8; ++r) {
    for (const int worker : {0, 1, 2}) steady[worker].push_back(r * std::array{3, 4, 6}[worker]);
  }
  for (const ZipLine variant : variants) {
    EXPECT_EQ(choose_barrier(listed, variant), (Barrier{24, 4, {3, 3, 2}}));
    EXPECT_EQ(choose_barrier(steady, variant), (Barrier{12, 0, {3, 2, 1}}));
  }
}

TEST(ZipLine, EveryVariantEqualsBruteForceTiesIncluded) {
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    Random random{seed};
    Points points(1 + random.below(5));
    const std::size_t widest_gap = 1 + random.below(9);
    for (auto& own : points) {
      Tick time = static_cast<Tick>(random.below(8)) - 8;
      own.resize(1 + random.below(4));
      for (Tick& point : own) point = time += static_cast<Tick>(1 + random.below(widest_gap));
    }
    const Barrier first = choose_barrier(points, variants[0]);
    ASSERT_EQ(std::pair(first.spread, first.time), brute_force_spread(points)) << seed;
    for (std::size_t worker = 0; worker < points.size(); ++worker) {
      const Tick chosen = points[worker].at(first.chosen.at(worker));
      ASSERT_TRUE(chosen <= first.time && chosen >= first.time - first.spread) << seed;
    }
    for (const ZipLine variant : variants)
      ASSERT_EQ(choose_barrier(points, variant), first) << seed;
  }
}

}  // namespace
}  // namespace firstk::test
