#include <cmath>

#include "tests/support/each_scheme.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

class Faults : public SchemeTest {
 protected:
  /// Mostly within the first milliseconds, where start-up and distribution are.
  Time draw_time() { return 0.06 * std::pow(random.uniform(), 3); }

  void expect_right_products(Simulation& simulation) {
    for (const Case& each : cases) {
      EXPECT_TRUE(
          each.reference.matches(simulation.multiply(each.a, each.b, {GetParam()}), GetParam()));
    }
  }

  struct Case {
    Block a;
    Block b;
    ReferenceProduct reference{a, b};
  };

  Case draw_case(std::size_t rows, Element element, bool sparse = false) {
    return {random_block({rows, 30, element, sparse}, random),
            random_block({30, 2, element}, random)};
  }

  Random random{10};
  std::vector<Case> cases{draw_case(200, Element::float64), draw_case(2, Element::float64),
                          draw_case(150, Element::float32), draw_case(90, Element::int64, true)};
};
FIRSTK_FOR_EACH_SCHEME(Faults);

TEST_P(Faults, UpToSKilledOrFrozenAtAnyMomentCostNoTimeout) {
  for (std::uint64_t seed = 0; seed < trials(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t workers = 2 + random.below(9);
    const std::size_t tolerate = 1 + random.below(workers - 1);
    Scenario scenario;
    for (const WorkerId worker : random.permutation(workers)) {
      if (scenario.faults.size() == tolerate) break;
      // Only silence reveals a frozen worker to a scheme that waits for all.
      const bool freeze = GetParam() != "uncoded" && random.below(3) != 0;
      scenario.faults.push_back(
          {freeze ? Fault::Kind::freeze : Fault::Kind::kill, worker, draw_time()});
    }
    Simulation simulation({.workers = workers, .tolerate = tolerate, .seed = seed}, scenario);
    expect_right_products(simulation);
    EXPECT_EQ(simulation.warnings.find("silent"), std::string::npos) << simulation.warnings;
  }
}

TEST_P(Faults, OneSurvivorFinishesWhateverHappensToTheOthers) {
  for (std::uint64_t seed = 0; seed < trials(100) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const std::size_t workers = 2 + random.below(7);
    Scenario scenario;
    scenario.link.latency = 0.002 * std::pow(random.uniform(), 3);
    scenario.link.bytes_per_second = std::pow(10, 6 + (3 * random.uniform()));
    for (std::size_t count = random.below(12); count > 0; --count) {
      const Time time = draw_time();
      scenario.faults.push_back({static_cast<Fault::Kind>(random.below(3)),
                                 1 + random.below(workers - 1), time,
                                 time + (12 * std::pow(random.uniform(), 6))});
    }
    Simulation simulation({.workers = workers,
                           .tolerate = random.below(workers),
                           .seed = seed,
                           .straggle = {"exp:mean=1"}},
                          scenario);
    expect_right_products(simulation);
  }
}

TEST_P(Faults, WithAllWorkersDeadItFailsAtOnceAndNamesThem) {
  Simulation simulation({.workers = 3, .straggle = {"dead:workers=3"}});
  EXPECT_TRUE(fails_with<RunError>([&] { expect_right_products(simulation); },
                                   {"no worker is left", "worker 0", "worker 1", "worker 2"}));
  EXPECT_LT(simulation.session.now(), 0.1);
}

TEST_P(Faults, WithAllWorkersFrozenItFailsAtTheTimeoutAndCanGoOnLater) {
  Scenario scenario;
  for (const WorkerId worker : {0, 1})
    scenario.faults.push_back({Fault::Kind::freeze, worker, 0.005, 9});
  Simulation simulation({.workers = 2, .timeout = 7}, scenario);
  EXPECT_TRUE(fails_with<RunError>([&] { expect_right_products(simulation); },
                                   {"no progress for 7 s", "worker 0", "worker 1", "silent"}));
  EXPECT_NEAR(simulation.session.now(), 7, 0.01);
  expect_right_products(simulation);
}

TEST_P(Faults, AUnitThatOutlastsTheTimeoutIsProgress) {
  Simulation simulation({.workers = 3, .timeout = 1, .pace = 1e-8});
  const Case& small = cases[1];
  EXPECT_TRUE(
      small.reference.matches(simulation.multiply(small.a, small.b, {GetParam()}), GetParam()));
  EXPECT_GT(simulation.session.now(), 10);
}

}  // namespace
}  // namespace firstk::test
