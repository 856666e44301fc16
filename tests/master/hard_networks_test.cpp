#include <gtest/gtest.h>

#include <algorithm>

#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"

namespace firstk::test {
namespace {

class HardNetworks : public testing::Test {
 protected:
  Report multiply(const ClusterOptions& cluster, Scenario scenario,
                  const std::string& scheme = "steered") {
    Simulation simulation(cluster, std::move(scenario));
    EXPECT_TRUE(ReferenceProduct(a, b).matches(simulation.multiply(a, b, {scheme}), scheme));
    warnings = simulation.warnings;
    return simulation.session.report();
  }

  /// The master has 2 Mbit/s for all its workers, and carries every vector itself.
  static Scenario slow_link(Magnification magnification) {
    return {.link = {.bytes_per_second = 250e3, .magnification = magnification},
            .master = MasterModel{},
            .on_loopback = true};
  }

  static std::ptrdiff_t count_slow(const Report& report) {
    return std::ranges::count_if(report.workers, &Report::Worker::slow);
  }

  Random random{3};
  Block a = random_block({160, 20}, random);
  Block b = random_block({20, 4}, random);
  std::string warnings;
};

TEST_F(HardNetworks, AJobThatIsSuspendedAtAnyPointGoesOnAndBlamesNobody) {
  for (std::size_t messages = 1; messages < 60; messages += 2) {
    SCOPED_TRACE(messages);
    const Report report = multiply({.workers = 4, .tolerate = 0, .pace = 1e-6},
                                   {.faults = {{Fault::Kind::suspend, 0, 0, 70, messages}}});
    EXPECT_GT(report.seconds.total, 70);
    EXPECT_EQ(warnings, "");
    EXPECT_EQ(count_slow(report), 0);
  }
}

TEST_F(HardNetworks, ASuspensionOnlyPutsOffTheTimeout) {
  Simulation simulation({.workers = 1},
                        {.faults = {{Fault::Kind::freeze}, {Fault::Kind::suspend, 0, 10, 110}}});
  EXPECT_TRUE(fails_with<RunError>([&] { simulation.multiply(a, b); }, {"no progress for 60 s"}));
  EXPECT_NEAR(simulation.session.now(), 160, 1.1);
}

TEST_F(HardNetworks, AFullLinkIsNamedAndNoWorkerIsSilentOrSlow) {
  for (const char* scheme : {"steered", "uncoded", "mds"}) {
    for (const Magnification large : {Magnification{.result = 2000}, Magnification{.result = 100},
                                      Magnification{.operand = 1000}}) {
      SCOPED_TRACE(testing::Message() << scheme << " " << large.result);
      const Report report = multiply({.workers = 16}, slow_link(large), scheme);
      EXPECT_EQ(warnings, "");
      EXPECT_TRUE(report.link_limited);
      EXPECT_EQ(count_slow(report), 0);
    }
  }
}

TEST_F(HardNetworks, AFrozenWorkerIsStillGivenUpBehindAFullLink) {
  Scenario scenario = slow_link({.result = 2000});
  scenario.faults = {{Fault::Kind::freeze, 5, 0.1}};
  multiply({.workers = 16, .pace = 1e-5}, scenario, "uncoded");
  EXPECT_TRUE(contains(warnings, {"lost worker 5", "silent"}));
  EXPECT_EQ(std::ranges::count(warnings, '\n'), 1) << warnings;
}

TEST_F(HardNetworks, ASlowWorkerIsNotTakenForASlowLink) {
  const Report report =
      multiply({.workers = 8, .pace = 1e-6, .straggle = {"slow:workers=1,factor=4"}},
               slow_link({.result = 50}), "uncoded");
  EXPECT_GT(report.link_seconds, 0);
  EXPECT_FALSE(report.link_limited);
  EXPECT_EQ(count_slow(report), 1);
}

}  // namespace
}  // namespace firstk::test
