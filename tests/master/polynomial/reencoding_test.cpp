#include <fmt/format.h>
#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "codes/polynomial/split.h"
#include "master/jobs/matmul/resident_matrix.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

MultiplyOptions code(std::optional<Split> split, std::optional<Split> reencode = {},
                     const std::string& scheme = "entangled") {
  MultiplyOptions options;
  options.scheme = scheme;
  options.split = split;
  options.reencode = reencode;
  return options;
}

MultiplyOptions automatic(Split split, int power = 1) {
  MultiplyOptions options = code(split);
  options.power = power;
  options.reencode_auto = true;
  return options;
}

std::vector<std::string> changes(const Report& report) {
  std::vector<std::string> all;
  for (const Report::Event& event : report.events) {
    if (event.kind == "reencoded") all.push_back(fmt::format("{}: {}", event.round, *event.to));
  }
  return all;
}

double seconds(const Report& report, std::size_t first = 0, std::size_t count = SIZE_MAX) {
  const auto rounds = std::span(report.round_seconds).subspan(first, count);
  return std::reduce(rounds.begin(), rounds.end());
}

class Reencoding : public testing::TestWithParam<Element> {
 protected:
  std::unique_ptr<ResidentMatrix> place(Simulation& simulation, MultiplyOptions options) {
    options.field = GetParam() == Element::gf256 ? "gf256" : "real";
    return std::make_unique<ResidentMatrix>(simulation.session, Factor{source_of(a), "A"},
                                            ProductPlan{ProductMethod(options), b});
  }

  Random random{31};
  Block a = random_block({50, 45, GetParam()}, random);
  Block b = random_block({45, 7, GetParam()}, random);
  ReferenceProduct reference{a, b};
};
INSTANTIATE_TEST_SUITE_P(, Reencoding, testing::Values(Element::float64, Element::gf256));

TEST_P(Reencoding, GoesInEveryDirectionAndBackWithoutSendingMatrices) {
  Simulation simulation({.workers = 12, .trace = true});
  const auto matrix = place(simulation, code(Split{2, 1, 1}));
  matrix->await_placement();
  const Report placed = simulation.session.report();
  for (const Split split : {Split{2, 1, 1}, Split{6, 1, 1}, Split{2, 5, 1}, Split{2, 1, 4},
                            Split{2, 2, 2}, Split{4, 1, 2}, Split{4, 3, 1}, Split{2, 1, 1}}) {
    matrix->code().reencode(split);
    EXPECT_TRUE(reference.matches(matrix->multiply(b), "entangled")) << split.text();
    EXPECT_EQ(matrix->code().split(), split);
  }
  const Report report = simulation.session.report();
  EXPECT_EQ(report.workers[5].share_bytes, placed.workers[5].share_bytes);
  EXPECT_LT(report.bytes_to_workers - placed.bytes_to_workers, 8 * 12 * (b.bytes() + 500));
  ASSERT_EQ(changes(report).size(), 7);
  const Report::Event first = Report::from_json(report.to_json()).events[0];
  EXPECT_EQ(first.from, "2,1,1");
  EXPECT_EQ(first.to, "6,1,1");
  EXPECT_LT(*first.bytes, 12 * 300);
  EXPECT_TRUE(contains(simulation.session.lock()->recorder().trace(),
                       {R"("from":"2,1,1","to":"6,1,1","bytes":)"}));
}

TEST_P(Reencoding, AWorkerThatMissedTheChangesCatchesUp) {
  Scenario scenario;
  scenario.faults = {{Fault::Kind::freeze, 0, 0.01, 0.3}, {Fault::Kind::freeze, 4, 0.4}};
  Simulation simulation({.workers = 5, .tolerate = 3}, scenario);
  const auto matrix = place(simulation, code(Split{2, 1, 1}));
  for (int round = 0; simulation.session.now() < 0.6; ++round) {
    matrix->code().reencode(round % 2 == 0 ? Split{4, 1, 1} : Split{2, 2, 1});
    ASSERT_TRUE(reference.matches(matrix->multiply(b), "entangled"));
  }
  const Report report = simulation.session.report();
  EXPECT_GT(report.workers[0].useful_flops, 0);
  EXPECT_EQ(report.workers[0].share_bytes, report.workers[1].share_bytes);
}

TEST_P(Reencoding, FallsBackAtOnceWhenTooFewAreLeft) {
  Scenario scenario;
  scenario.faults = {{Fault::Kind::kill, 3, 0.004}};
  Simulation simulation({.workers = 8, .tolerate = 4}, scenario);
  const auto matrix = place(simulation, code(Split{2, 1, 1}, Split{8, 1, 1}));
  EXPECT_TRUE(reference.matches(matrix->multiply(b), "entangled"));
  const Report report = simulation.session.report();
  EXPECT_EQ(changes(report), (std::vector<std::string>{"0: 8,1,1", "0: 6,1,1"}));
  // The only matrix sent again is the lost share, which restores the redundancy.
  std::uint64_t sent = 0;
  for (const Report::Worker& worker : report.workers) sent += worker.share_bytes;
  EXPECT_LE(sent, 9 * report.workers[3].share_bytes);
}

// With slow links, replies under a code that has been given up arrive under the next one, often
// with the same shape.
TEST_P(Reencoding, StaysRightUnderAnyFaultsAndLateReplies) {
  std::size_t changed = 0;
  for (std::uint64_t seed = 0; seed < trials(150); ++seed) {
    const std::size_t workers = 3 + random.below(10);
    Scenario scenario;
    scenario.link.jitter = 0.02 * std::pow(random.uniform(), 3);
    for (std::size_t count = random.below(8); count > 0; --count) {
      const Time time = 0.3 * std::pow(random.uniform(), 2);
      scenario.faults.push_back({static_cast<Fault::Kind>(random.below(3)),
                                 1 + random.below(workers - 1), time,
                                 time + (8 * std::pow(random.uniform(), 6))});
    }
    Simulation simulation({.workers = workers,
                           .tolerate = 1,
                           .seed = seed,
                           .pace = 0.0003,
                           .straggle = {"transient:p=0.3,factor=8"}},
                          scenario);
    MultiplyOptions options = automatic({1 + static_cast<int>(random.below(2)), 1, 1});
    options.verify = false;
    const auto matrix = place(simulation, options);
    for (int round = 0; round < 5; ++round) {
      ASSERT_TRUE(reference.matches(matrix->multiply(b), "entangled")) << seed;
    }
    changed += changes(simulation.session.report()).size();
  }
  EXPECT_GT(changed, trials(300));
}

TEST(LargeShare, IsMultipliedAndReencodedFromItsPieces) {
  Random random{9};
  const Block a = random_block({1101, 1000}, random);
  const Block thin = random_block({1000, 2}, random);
  const Block wide = random_block({1000, 17}, random);
  const ReferenceProduct by_thin(a, thin);
  Simulation simulation({.workers = 3, .pace = 1});
  const auto matrix =
      std::make_unique<ResidentMatrix>(simulation.session, Factor{source_of(a), "A"},
                                       ProductPlan{ProductMethod(code(Split{})), thin});
  for (const Split split : {Split{}, Split{3, 1, 1}, Split{1, 1, 2}, Split{}}) {
    matrix->code().reencode(split);
    EXPECT_TRUE(by_thin.matches(matrix->multiply(thin), "entangled")) << split.text();
  }
  // A wide B has the pieces joined.
  EXPECT_TRUE(ReferenceProduct(a, wide).matches(matrix->multiply(wide), "entangled"));
  matrix->code().reencode(Split{2, 1, 1});
  EXPECT_TRUE(by_thin.matches(matrix->multiply(thin), "entangled"));
}

TEST(LateReply, UnderAnOlderCodeIsNotDecoded) {
  Random random{2};
  const Block a = random_block({8, 40}, random);
  const Block b = random_block({40, 1}, random);
  Scenario scenario;
  // Worker 0 answers the second attempt with what looks like its answer to the first.
  scenario.tamper = [](WorkerId worker, Reply& reply) {
    if (worker != 0 || reply.results.empty()) return;
    --reply.attempt;
    reply.results[0].block = make_block(reply.results[0].block, [](auto, auto) { return 7.0; });
  };
  Simulation simulation({.workers = 5, .straggle = {"mixed:low=0.99,high=1"}}, scenario);
  MultiplyOptions options = code(Split{2, 1, 1}, Split{4, 1, 1});
  options.verify = false;
  EXPECT_TRUE(ReferenceProduct(a, b).matches(simulation.multiply(a, b, options), "entangled"));
  EXPECT_EQ(simulation.session.report().workers[0].useful_flops, 0);
}

Report run_phases(MultiplyOptions options, const std::vector<std::string>& straggle, int rounds) {
  Random random{3};
  const Block a = make_block({120, 120}, [&](auto, auto) { return random.gaussian() / 11; });
  options.power = rounds;
  Simulation simulation({.workers = 12, .tolerate = 0, .pace = 5e-5, .straggle = straggle});
  simulation.multiply(a, random_block({120, 1}, random), options);
  return simulation.session.report();
}

TEST(AutomaticReencoding, FollowsThePhasesOfACluster) {
  const std::vector<std::string> phases{"slow:workers=7,factor=10,from=20,until=40"};
  const Report coarse = run_phases(code(Split{4, 1, 1}), phases, 60);
  const Report fine = run_phases(code(Split{12, 1, 1}), phases, 60);
  const Report chosen = run_phases(automatic({4, 1, 1}), phases, 60);
  EXPECT_EQ(changes(chosen), (std::vector<std::string>{"0: 12,1,1", "20: 4,1,1", "40: 12,1,1"}));
  EXPECT_LT(seconds(chosen),
            1.1 * (seconds(fine, 0, 20) + seconds(coarse, 20, 20) + seconds(fine, 40)));
}

TEST(AutomaticReencoding, DoesNotFlapItsGainAway) {
  for (const char* pattern : {"transient", "exp", "mixed", "power-law"}) {
    double best = HUGE_VAL;
    for (const int m : {4, 8, 12})
      best = std::min(best, seconds(run_phases(code(Split{m, 1, 1}), {pattern}, 60)));
    EXPECT_LT(seconds(run_phases(automatic({4, 1, 1}), {pattern}, 60)), 1.2 * best) << pattern;
  }
}

TEST(AutomaticReencoding, ActsInsideOneLongRoundAndOvertakesAFrozenWorker) {
  Random random{4};
  const Block a = random_block({120, 100}, random);
  const Block b = random_block({100, 120}, random);
  const auto time = [&](const MultiplyOptions& options, const std::vector<Fault>& faults) {
    Simulation simulation({.workers = 12, .tolerate = 2}, {.faults = faults});
    EXPECT_TRUE(ReferenceProduct(a, b).matches(simulation.multiply(a, b, options), "entangled"));
    return seconds(simulation.session.report());
  };
  const double fixed = time(code(Split{4, 1, 1}), {});
  EXPECT_LT(time(automatic({4, 1, 1}), {}), 0.4 * fixed);
  EXPECT_LT(time(automatic({4, 1, 1}), {{Fault::Kind::freeze, 5, 0.05}}), 1.2 * fixed);
}

TEST(PolynomialAccuracy, HoldsForEachEntryOfBadlyScaledRowsAndColumns) {
  Random random{5};
  const Block a = badly_scaled_block({30, 24}, random);
  const Block b = make_block({24, 9}, [&](auto, auto j) {
    return random.gaussian() * std::pow(10.0, (3.0 * static_cast<double>(j)) - 12);
  });
  for (const Split split : {Split{3, 3, 1}, Split{1, 1, 5}, Split{2, 2, 2}}) {
    Simulation simulation({.workers = 12, .tolerate = 3, .straggle = {"dead:workers=3"}});
    const Block c = simulation.multiply(a, b, code(split));
    for (std::size_t j = 0; j < b.cols; ++j) {
      const auto column = [j](const Block& block) {
        return make_block({block.rows, 1},
                          [&](auto i, auto) { return block.row<double>(i).values[j]; });
      };
      EXPECT_TRUE(ReferenceProduct(a, column(b)).matches(column(c), "entangled"));
    }
  }
}

TEST(PolynomialAccuracy, TakesMoreRepliesWhereTheFirstAreIllConditioned) {
  Random random{6};
  const Block a = random_block({20, 40}, random);
  const Block b = random_block({40, 20}, random);
  // The fastest workers have neighbouring points.
  Simulation simulation({.workers = 40, .tolerate = 21, .straggle = {"mixed"}});
  MultiplyOptions options = code(Split{10, 1, 1}, Split{10, 1, 2});
  options.verify = false;
  EXPECT_TRUE(ReferenceProduct(a, b).matches(simulation.multiply(a, b, options), "entangled"));
  const Report report = simulation.session.report();
  EXPECT_GT(
      std::ranges::count_if(report.workers, [](auto& worker) { return worker.useful_flops > 0; }),
      21);
}

TEST(PolynomialAccuracy, NamesASplitThatKeepsIntegersExact) {
  const Block a =
      make_block({12, 12, Element::int64}, [](auto i, auto j) { return 1e6 + (i * j); });
  Simulation simulation({.workers = 12, .tolerate = 0});
  EXPECT_TRUE(fails_with<InputError>([&] { simulation.multiply(a, a, code(Split{1, 1, 6})); },
                                     {"1,1,6 cannot", "--split 1,1,"}));
}

TEST(PolynomialAccuracy, AutomaticReencodingKeepsIntegersExact) {
  Random random{9};
  const Block a = make_block({60, 60, Element::int64},
                             [&](auto, auto) { return 8e5 * (random.uniform() - 0.5); });
  Simulation simulation({.workers = 12});
  EXPECT_TRUE(ReferenceProduct(a, a).matches(simulation.multiply(a, a, automatic({1, 1, 2}))));
}

TEST(PolynomialAccuracy, AnOverflowIsNoWorkersFault) {
  const Block a = make_block({4, 4}, [](auto, auto) { return 1e200; });
  Simulation simulation({.workers = 3});
  EXPECT_TRUE(fails_with<RunError>([&] { simulation.multiply(a, a, code({})); }, {"overflows"}));
  EXPECT_EQ(simulation.warnings, "");
}

TEST(Splits, DefaultToTheFinestThatIsTolerated) {
  Random random{7};
  const Block a = random_block({40, 40}, random);
  const auto split_for = [&](const MultiplyOptions& options, std::size_t columns) {
    Simulation simulation({.workers = 12, .tolerate = 3});
    return std::make_unique<ResidentMatrix>(simulation.session, Factor{source_of(a), "A"},
                                            ProductPlan{ProductMethod(options), {40, columns}})
        ->code()
        .split()
        ->text();
  };
  EXPECT_EQ(split_for(code({}, {}, "polynomial"), 40), "3,3,1");
  EXPECT_EQ(split_for(code({}, {}, "polynomial"), 1), "9,1,1");
  EXPECT_EQ(split_for(code({}, {}, "matdot"), 40), "1,1,5");
  EXPECT_EQ(split_for(code({}), 40), "2,2,2");
  EXPECT_EQ(split_for(code({}, Split{12, 1, 1}, "polynomial"), 1), "6,1,1");
  EXPECT_EQ(split_for(code({}, Split{1, 1, 1}), 40), "1,1,1");
}

TEST(Splits, ThatCannotWorkAreRefusedWithTheNearestThatCan) {
  const Block a = make_block({4, 4}, [](auto i, auto) { return i == 2 ? 256.0 : 1.0; });
  const auto refuses = [&](MultiplyOptions options, std::initializer_list<std::string_view> parts,
                           const std::string& field = "real") {
    options.field = field;
    Simulation simulation({.workers = 12});
    EXPECT_TRUE(fails_with<InputError>(
        [&] {
          simulation.multiply(
              a.slice({0, 2}),
              field == "real" ? a : make_block({4, 1}, [](auto, auto) { return 1; }), options);
        },
        parts));
  };
  refuses(code(Split{12, 1, 1}), {"12 replies", "leaves 10", "is 10,1,1"});
  refuses(code(Split{2, 2, 2}, {}, "polynomial"), {"only by m and n", "is 2,2,1"});
  refuses(code(Split{2, 1, 4}, {}, "matdot"), {"only by p", "is 1,1,4"});
  refuses(code(Split{0, 1, 1}), {"at least 1"});
  refuses(code(Split{4, 1, 1}, Split{7, 1, 1}), {"multiples", "is 8,1,1"});
  refuses(code(Split{4, 1, 1}, Split{16, 1, 1}), {"12 workers", "is 12,1,1"});
  refuses(code(Split{1, 1, 3}), {"3, 5 or 17", "is 1,1,4"}, "gf256");
  refuses(code(Split{4, 1, 1}, {}, "mds"), {"--split has no effect"});
  refuses(code({}, {}, "steered"), {"GF(2^8)", "mds"}, "gf256");
  refuses(code({}), {"'gf2'"}, "gf2");
  EXPECT_TRUE(fails_with<InputError>([] { parse_split("4,1"); }, {"m,n,p"}));

  Simulation simulation({.workers = 2});
  MultiplyOptions bytes = code({});
  bytes.field = "gf256";
  EXPECT_TRUE(fails_with<InputError>([&] { simulation.multiply(a, a, bytes); },
                                     {"256 at row 3, column 1"}));
}

TEST(ByteField, IsExactUnderEverySchemeAndCatchesAWrongByte) {
  Random random{8};
  const Block a = random_block({33, 33, Element::gf256}, random);
  const Block b = random_block({33, 150, Element::gf256}, random);
  for (const char* scheme : {"mds", "polynomial", "matdot", "entangled"}) {
    MultiplyOptions options = code({}, {}, scheme);
    options.field = "gf256";
    Simulation simulation({.workers = 11, .tolerate = 2, .straggle = {"dead:workers=2"}});
    EXPECT_TRUE(ReferenceProduct(a, b).matches(simulation.multiply(a, b, options))) << scheme;

    Scenario scenario;
    scenario.tamper = [](WorkerId /*worker*/, Reply& reply) {
      for (Result& result : reply.results) {
        const auto bytes = result.block.values.as<std::uint8_t>();
        std::vector changed(bytes.begin(), bytes.end());
        changed[0] ^= static_cast<std::uint8_t>(result.unit == 0);
        result.block.values = Bytes::adopt(changed);
      }
    };
    Simulation faulty({.workers = 3, .tolerate = 0}, scenario);
    EXPECT_TRUE(ReferenceProduct(a, b).matches(faulty.multiply(a, b, options))) << scheme;
    EXPECT_TRUE(contains(faulty.warnings, {"worker 0", "Freivalds"})) << scheme;
  }
}

}  // namespace
}  // namespace firstk::test
