#include <bit>
#include <cmath>

#include "tests/support/each_scheme.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

struct Case {
  Case(Block left, Block right) : a(std::move(left)), b(std::move(right)), reference(a, b) {}

  Block a;
  Block b;
  ReferenceProduct reference;
};

class Accuracy : public SchemeTest {
 protected:
  static std::vector<Case> badly_scaled(std::size_t rows) {
    Random random{rows};
    std::vector<Case> cases;
    for (const Element element : {Element::float64, Element::float32}) {
      const Block a = badly_scaled_block({rows, 5, element}, random);
      cases.emplace_back(a, random_block({5, 2, element}, random));
    }
    return cases;
  }

  static testing::AssertionResult holds(const std::vector<Case>& cases, std::size_t workers,
                                        std::size_t tolerate, const std::vector<WorkerId>& lost) {
    Scenario scenario;
    for (const WorkerId worker : lost) scenario.faults.push_back({Fault::Kind::kill, worker});
    // At this pace, small matrices are worth about one panel for each worker.
    Simulation simulation({.workers = workers, .tolerate = tolerate, .pace = 0.002}, scenario);
    for (const Case& each : cases) {
      auto result =
          each.reference.matches(simulation.multiply(each.a, each.b, {GetParam()}), GetParam());
      if (!result) {
        return result << " in " << name_of(each.a.element) << " on " << workers
                      << " workers without " << testing::PrintToString(lost);
      }
    }
    return testing::AssertionSuccess();
  }
};
FIRSTK_FOR_EACH_SCHEME(Accuracy);

TEST_P(Accuracy, HoldsForEverySetOfLostWorkers) {
  std::uint64_t sets = 0;
  for (std::size_t workers = 2; workers <= 12; ++workers) {
    const std::vector<Case> cases = badly_scaled((4 * workers) + 1);
    const std::size_t tolerate = (workers + 2) / 3;
    for (unsigned set = 0; set < 1U << workers; ++set) {
      if (std::cmp_greater(std::popcount(set), tolerate) || sets++ % sweep_stride() != 0) continue;
      std::vector<WorkerId> lost;
      for (WorkerId worker = 0; worker < workers; ++worker) {
        if ((set >> worker) % 2 == 1) lost.push_back(worker);
      }
      ASSERT_TRUE(holds(cases, workers, tolerate, lost));
    }
  }
}

TEST_P(Accuracy, HoldsForSampledSetsOnLargeClusters) {
  Random random{6};
  for (const std::size_t workers : {19, 32, 64, 128}) {
    const std::vector<Case> cases = badly_scaled(3 * workers);
    for (const std::size_t tolerate : {std::size_t{2}, workers / 4, workers / 2}) {
      for (std::uint64_t sample = 0; sample < trials(3); ++sample) {
        std::vector<WorkerId> lost = random.permutation(workers);
        lost.resize(tolerate);
        ASSERT_TRUE(holds(cases, workers, tolerate, lost));
      }
    }
  }
}

TEST_P(Accuracy, HoldsWhereRoundingErrorsAllLeanOneWay) {
  std::vector<Case> cases;
  for (const std::size_t inner : {250, 3000}) {
    cases.emplace_back(
        make_block({16, inner, Element::float32},
                   [](auto i, auto) { return 0.1 + (0.013 * static_cast<double>(i)); }),
        make_block({inner, inner == 250 ? 9U : 1U, Element::float32},
                   [](auto, auto) { return 0.7; }));
  }
  cases.emplace_back(
      make_block({16, 40'000}, [](auto i, auto) { return 0.1 + (0.057 * static_cast<double>(i)); }),
      make_block({40'000, 1}, [](auto, auto) { return 0.37; }));
  Random random{7};
  for (int sample = 0; sample < 20; ++sample) {
    std::vector<WorkerId> lost = random.permutation(12);
    lost.resize(4);
    ASSERT_TRUE(holds(cases, 12, 4, lost));
  }
}

TEST_P(Accuracy, HoldsForZeroAndExtremeRows) {
  Random random{8};
  std::vector<Case> cases;
  for (const double scale : {0.0, 1e-295, 1e-200, 1e200, 1e300}) {
    const Block a = make_block(
        {12, 5}, [&](auto i, auto) { return random.gaussian() * (i % 3 == 0 ? scale : 1); });
    cases.emplace_back(a, random_block({5, 2}, random));
  }
  for (WorkerId worker = 0; worker < 4; ++worker) ASSERT_TRUE(holds(cases, 5, 2, {worker, 4}));
}

TEST_P(Accuracy, ARowWhoseProductUnderflowsSpoilsNoOther) {
  Random random{9};
  const Block a =
      make_block({12, 5}, [&](auto i, auto) { return random.gaussian() * (i == 0 ? 1e-200 : 1); });
  const Block b = make_block({5, 1}, [&](auto, auto) { return random.gaussian() * 1e-120; });
  Simulation simulation({.workers = 5, .tolerate = 2, .straggle = {"dead:workers=2"}});
  const Block c = simulation.multiply(a, b, {GetParam()});
  EXPECT_TRUE(ReferenceProduct(a.slice({1, 12}), b).matches(c.slice({1, 12}), GetParam()));
}

}  // namespace
}  // namespace firstk::test
