#include "master/jobs/polynomial/speed_watch.h"

#include <gtest/gtest.h>

namespace firstk::test {
namespace {

constexpr Seconds interval = shortest_progress_interval;

/// The speed that is seen in a round's first report, of a worker that begins after `delay`.
double seen(SpeedWatch& watch, RoundId round, Seconds delay, double speed) {
  const auto start = static_cast<Time>(round);
  watch.begin(round, 1, start);
  watch.hear(0, {round, speed * interval, {}, 1}, start + delay + interval);
  return watch.speed(0);
}

TEST(SpeedWatch, TellsALateStartFromAChangeOfSpeed) {
  SpeedWatch watch(1);
  EXPECT_NEAR(seen(watch, 0, 0.02, 1000), 1000, 1e-6);
  EXPECT_NEAR(seen(watch, 1, 0.02, 1000), 1000, 1e-6);
  EXPECT_NEAR(seen(watch, 2, 0.02, 100), 100, 1e-6);
  EXPECT_NEAR(seen(watch, 3, 0, 1000), 1000, 1e-6);
}

TEST(SpeedWatch, NoticesTheRecoveryOfACancelledWorker) {
  SpeedWatch watch(1);
  seen(watch, 0, 0, 100);
  watch.begin(1, 1, 1);
  watch.end(1.003);
  watch.hear(0, {1, 3, {}, 1}, 2);
  EXPECT_NEAR(watch.speed(0), 1000, 1e-6);
}

}  // namespace
}  // namespace firstk::test
