#include "codes/rows/layouts.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "lib/base/random.h"

namespace firstk::test {
namespace {

PlacementRequest dense_request(std::size_t workers, std::size_t tolerate, std::size_t rows) {
  return {workers, tolerate, 0, rows, [](std::size_t row) { return row; }, true, 1, 24 * workers};
}

std::vector<std::size_t> loads(const Placement& placement, bool spare) {
  std::vector<std::size_t> entries(placement.workers());
  for (const Unit& unit : placement.units)
    entries[unit.worker] += unit.spare == spare ? unit.entries : 0;
  return entries;
}

void expect_sound(const Placement& placement, const PlacementRequest& request) {
  std::size_t next_row = 0;
  for (const Stripe& stripe : placement.stripes) {
    for (const RowRange panel : stripe.panels) {
      EXPECT_EQ(panel.begin, std::exchange(next_row, panel.end));
      EXPECT_GT(panel.end, panel.begin);
      EXPECT_LE(panel.size(), stripe.panels[0].size());
    }
    std::set<WorkerId> holders;
    for (const UnitId unit : stripe.units) holders.insert(placement.units[unit].worker);
    EXPECT_EQ(holders.size(), stripe.units.size());
    EXPECT_GE(holders.size(), stripe.panels.size() + request.tolerate);
  }
  EXPECT_EQ(next_row, request.rows);
}

TEST(Layouts, CoverEachRowOnceAndSpreadEachStripeOverEnoughWorkers) {
  Random random{2};
  for (int trial = 0; trial < 400 && !HasFailure(); ++trial) {
    SCOPED_TRACE(trial);
    const std::size_t workers = 1 + random.below(20);
    PlacementRequest request =
        dense_request(workers, random.below(workers), random.below(trial % 2 == 0 ? 30 : 900));
    request.least_panels = 1 + random.below(2 * workers);
    request.best_panels = 1 + random.below(24 * workers);
    expect_sound(scattered_stripes(request, 1 + random.below(workers - request.tolerate)), request);
    expect_sound(scattered_copies(request), request);
    expect_sound(one_symbol_per_worker(request), request);
    expect_sound(replicated_groups(request, request.tolerate + 1), request);
  }
}

TEST(Layouts, StripesGiveEachWorkerTheSameWorkAndStorage) {
  const Placement placement = scattered_stripes(dense_request(12, 4, 2400), 8);
  EXPECT_EQ(loads(placement, false), std::vector<std::size_t>(12, 200));
  EXPECT_EQ(loads(placement, true), std::vector<std::size_t>(12, 100));
}

TEST(Layouts, CopiesOfOneWorkerFallOnAllTheOthers) {
  const Placement placement = scattered_copies(dense_request(12, 2, 2880));
  std::vector<int> copies(12);
  for (const Unit& unit : placement.units)
    copies[unit.worker] += unit.spare && unit.stripe < 24 ? 1 : 0;
  EXPECT_EQ(copies[0], 0);
  EXPECT_EQ(*std::min_element(copies.begin() + 1, copies.end()), 4);
  EXPECT_EQ(loads(placement, true), std::vector<std::size_t>(12, 480));
}

TEST(Layouts, CopiesAreBalancedByEntriesRatherThanRows) {
  PlacementRequest request = dense_request(4, 1, 10'000);
  request.entries_before = [](std::size_t row) { return row * row; };
  for (const std::size_t load : loads(scattered_copies(request), false)) {
    EXPECT_NEAR(static_cast<double>(load), 25e6, 1e5);
  }
}

}  // namespace
}  // namespace firstk::test
