#include <gtest/gtest.h>

#include <numeric>

#include "master/jobs/matmul/resident_matrix.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"

namespace firstk::test {
namespace {

class AddedCopies : public testing::Test {
 protected:
  struct Outcome {
    /// Of the last 20 rounds, over the ideal.
    double time = 0;
    /// These two are over the matrix's bytes.
    double stored = 0;
    double sent = 0;
  };

  Outcome multiply(const std::vector<std::string>& straggle, int tolerate = 2,
                   Scenario scenario = {}, double pace = 1e-4) const {
    Simulation simulation({.workers = 12, .tolerate = tolerate, .pace = pace, .straggle = straggle},
                          std::move(scenario));
    const auto matrix = ResidentMatrix::distribute(simulation.session, {source_of(a), "A"}, {});
    const ReferenceProduct reference(a, b);
    const auto run = [&](int rounds) {
      for (int round = 0; round < rounds; ++round)
        EXPECT_TRUE(reference.matches(matrix->multiply(b)));
      return simulation.session.report();
    };
    const Report early = run(20);
    const Report all = run(20);
    Outcome outcome{std::reduce(all.round_seconds.begin() + 20, all.round_seconds.end()) /
                    (all.ideal_seconds.value_or(0) - early.ideal_seconds.value_or(0))};
    for (const Report::Worker& worker : all.workers)
      outcome.stored += static_cast<double>(worker.share_bytes) / static_cast<double>(a.bytes());
    outcome.sent = static_cast<double>(all.bytes_to_workers) / static_cast<double>(a.bytes());
    return outcome;
  }

  Random random{6};
  Block a = random_block({2400, 20}, random);
  Block b = random_block({20, 1}, random);
};

TEST_F(AddedCopies, LetMoreThanSWorkersStraggle) {
  for (const char* pattern :
       {"slow:workers=3,factor=4", "mixed:low=0.5,high=1.5", "exp:mean=0.5"}) {
    const Outcome outcome = multiply({pattern});
    EXPECT_LT(outcome.time, 1.12) << pattern;
    EXPECT_LT(outcome.stored, 2.21) << pattern;
  }
}

// Plain copies could not get below 1.2 here, even under a schedule that knew the delays.
TEST_F(AddedCopies, AreParityWhereNobodyKnowsWhoWillBeLate) {
  const Outcome outcome = multiply({"delay:rounds=2"});
  EXPECT_LT(outcome.time, 1.12);
  EXPECT_LT(outcome.stored, 2.21);
}

TEST_F(AddedCopies, StillHelpAfterMoreThanSLosses) {
  const Outcome outcome = multiply({"delay:rounds=2", "dead:workers=3,from=15"});
  EXPECT_LT(outcome.time, 1.2);
}

TEST_F(AddedCopies, AreMadeAmongTheWorkersOnANetwork) {
  a = badly_scaled_block({4800, 200}, random);
  b = random_block({200, 1}, random);
  const Outcome outcome =
      multiply({"delay:rounds=2"}, 2, {.link = {.bytes_per_second = 1e7}, .master = MasterModel{}});
  EXPECT_LT(outcome.time, 1.12);
  EXPECT_GT(outcome.stored, 2.1);
  EXPECT_LT(outcome.sent, 1.3);
}

TEST_F(AddedCopies, StayAccurateWhereLongSumsAllRoundOneWay) {
  constexpr std::size_t terms = 40'000;
  a = make_block({60, terms}, [](auto i, auto) { return 0.1 + (0.013 * static_cast<double>(i)); });
  b = make_block({terms, 1}, [](auto, auto) { return 0.7; });
  EXPECT_NEAR(multiply({"delay:rounds=2"}, 2, {}, 0.02).stored, 2.2, 0.1);
}

TEST_F(AddedCopies, AreNotMadeWithoutStragglersOrTolerance) {
  EXPECT_NEAR(multiply({}).stored, 1.2, 0.01);
  EXPECT_NEAR(multiply({"exp:mean=0.5"}, 0).stored, 1, 0.01);
}

TEST_F(AddedCopies, TakeAtMostHalfOfTheFreeMemory) {
  const std::size_t share = a.bytes() / 12;
  const Outcome outcome = multiply({"exp:mean=0.5"}, 2, {.worker_memory = 3 * share});
  EXPECT_GT(outcome.stored, 1.3);
  EXPECT_LE(outcome.stored, 1.5);
}

TEST_F(AddedCopies, GiveWayToOtherData) {
  // A takes a quarter of the memory, and with its copies nearly half. The other matrix takes 60%.
  Simulation simulation({.workers = 12, .tolerate = 2, .pace = 1e-4, .straggle = {"exp:mean=0.5"}},
                        {.worker_memory = 4 * a.bytes() / 10});
  const auto matrix = ResidentMatrix::distribute(simulation.session, {source_of(a), "A"}, {});
  for (int round = 0; round < 20; ++round) std::ignore = matrix->multiply(b);
  const Block large = random_block({5760, 20}, random);
  EXPECT_TRUE(ReferenceProduct(large, b).matches(simulation.multiply(large, b)));
  EXPECT_TRUE(ReferenceProduct(a, b).matches(matrix->multiply(b)));
}

}  // namespace
}  // namespace firstk::test
