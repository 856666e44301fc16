#include "master/membership/slowness.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "firstk/error.h"
#include "tests/support/errors.h"
#include "tests/support/paths.h"

namespace firstk::test {
namespace {

std::vector<double> slowdowns(const std::vector<std::string>& specs, std::size_t round,
                              std::size_t workers = 5, std::uint64_t seed = 0) {
  const Slowness slowness(specs, workers, seed);
  std::vector<double> values(workers);
  for (WorkerId worker = 0; worker < workers; ++worker)
    values[worker] = slowness.slowdown(worker, round);
  return values;
}

std::vector<double> sorted(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values;
}

double share_above(const std::string& spec, double limit) {
  const Slowness slowness(std::vector<std::string>{spec}, 10, 0);
  constexpr std::size_t draws = 40'000;
  double count = 0;
  for (std::size_t i = 0; i < draws; ++i)
    count += slowness.slowdown(i % 10, i / 10) > limit ? 1 : 0;
  return count / draws;
}

// Ten chances of 1% in a round, each for a mean time of one round, of which 4/5 is lost.
TEST(Slowness, SlowWorkersLoseWhatThePatternPredicts) {
  const Slowness slowness(std::vector<std::string>{"slow-worker:percent=400"}, 10, 0);
  double lost = 0;
  for (std::size_t i = 0; i < 100'000; ++i) lost += slowness.slowdown(i % 10, i / 10) - 1;
  EXPECT_NEAR(lost / 100'000, 0.08, 0.003);
  EXPECT_DOUBLE_EQ((Pace{0, 2, {{0.5, 0.75, 5}}}).slowdown_over(0.25, 0.75), 6);
}

TEST(Slowness, PatternsStrikeDifferentWorkersInTheirOwnRounds) {
  const std::vector<std::string> specs{"slow:workers=2,factor=5,until=3", "dead:workers=1,from=2"};
  EXPECT_EQ(sorted(slowdowns(specs, 1)), (std::vector<double>{1, 1, 1, 5, 5}));
  EXPECT_EQ(sorted(slowdowns(specs, 2)), (std::vector<double>{1, 1, 5, 5, never}));
  EXPECT_EQ(sorted(slowdowns(specs, 3)), (std::vector<double>{1, 1, 1, 1, never}));
}

TEST(Slowness, TheSeedChoosesTheWorkers) {
  EXPECT_EQ(slowdowns({"slow:workers=9"}, 0, 30, 1), slowdowns({"slow:workers=9"}, 7, 30, 1));
  EXPECT_NE(slowdowns({"slow:workers=9"}, 0, 30, 1), slowdowns({"slow:workers=9"}, 0, 30, 2));
}

TEST(Slowness, MixedSpeedsAreEvenlySpaced) {
  EXPECT_EQ(slowdowns({"mixed:low=0.5,high=1.5"}, 0),
            (std::vector<double>{2, 1 / 0.75, 1, 0.8, 1 / 1.5}));
}

TEST(Slowness, DrawsFollowTheirDistributions) {
  EXPECT_NEAR(share_above("transient:p=0.1,factor=5", 4.9), 0.1, 0.005);
  EXPECT_NEAR(share_above("exp:mean=0.5", 2), std::exp(-2), 0.005);
  EXPECT_NEAR(share_above("power-law:alpha=4", 2), 0.125, 0.005);
}

TEST(Slowness, ATraceRepeatsAReport) {
  const std::vector<std::string> specs{"trace:file=" + sample_path("report-1.json")};
  EXPECT_EQ(slowdowns(specs, 0, 3), (std::vector<double>{1, 4, 1}));
  EXPECT_EQ(slowdowns(specs, 1, 3), (std::vector<double>{1, 2, never}));
}

TEST(Slowness, ABadSpecIsRefusedWithItsCause) {
  for (const auto& [spec, cause] : std::vector<std::pair<std::string, std::string>>{
           {"sluggish", "power-law"},
           {"slow:worker=2", "has no 'worker'"},
           {"slow:workers=6", "at most 5"},
           {"slow:workers=-1", "whole number"},
           {"slow:factor=fast", "factor must be a number"},
           {"slow:factor=2,factor=3", "twice"},
           {"transient:p=1.5", "from 0 to 1"},
           {"exp:mean=nan", "mean must be"},
           {"mixed:low=2,high=1", "high must be"},
           {"dead:2", "KEY=VALUE"},
           {"slow:from=3,until=3", "until"},
           {"trace", "file="},
           {"trace:file=no-such-report.json", "no-such-report.json"}}) {
    const std::vector specs{spec};
    EXPECT_TRUE(fails_with<InputError>([&] { slowdowns(specs, 0); }, {spec, cause}));
  }
}

}  // namespace
}  // namespace firstk::test
