#include <gtest/gtest.h>

#include "lib/matrix/convert.h"
#include "master/jobs/matmul/multiply.h"
#include "master/jobs/matmul/spread_matrix.h"
#include "tests/support/products.h"
#include "tests/support/program.h"
#include "tests/support/simulation.h"

namespace firstk::test {
namespace {

enum class Form : std::uint8_t { plain, transposed, gram };

class SpreadProduct : public testing::Test {
 protected:
  /// Saves `x` in uneven parts, which the workers read. Returns the product and its reference.
  std::pair<Block, ReferenceProduct> run(Simulation& simulation, const Block& x, Form form,
                                         const MultiplyOptions& options = {}) {
    const TempFolder folder;
    std::size_t first = 0;
    for (const std::size_t end : {x.rows / 9, (x.rows / 9) + 1, x.rows / 2, x.rows}) {
      save(folder.path(fmt::format("x{}.{}", end, x.sparse ? "npz" : "npy")),
           x.slice({std::exchange(first, end), end}));
    }
    const Block a = form == Form::plain ? x : source_of(x)->transposed()->read_all();
    const Block b = form == Form::gram ? x : random_block({a.cols, 3, x.element}, random);
    SpreadInput input(simulation.session, InputFiles{folder.path("x*"), {}, InputUse::factor});
    const Factor right =
        form == Form::gram ? spread_factor(input, false) : Factor{source_of(b), "b"};
    return {multiply(simulation.session, spread_factor(input, form != Form::plain), right, options),
            ReferenceProduct(a, b)};
  }

  Random random{19};
};

TEST_F(SpreadProduct, IsRightInEveryFormAndTypeWhileWorkersDie) {
  std::uint64_t seed = 0;
  for (const Form form : {Form::plain, Form::transposed, Form::gram}) {
    for (const Element element : {Element::float64, Element::float32, Element::int64}) {
      for (const bool sparse : {false, true}) {
        SCOPED_TRACE(++seed);
        Scenario scenario{.master = MasterModel{}};
        scenario.faults = {{Fault::Kind::kill, seed % 5, 0, never, 30 + random.below(120)},
                           {Fault::Kind::kill, (seed + 2) % 5, 0, never, 30 + random.below(120)}};
        Simulation simulation({.workers = 5, .tolerate = 1, .seed = seed}, scenario);
        const auto [c, reference] =
            run(simulation, random_block({301, 17, element, sparse}, random), form);
        EXPECT_EQ(c.element, element);
        EXPECT_TRUE(reference.matches(c));
        EXPECT_EQ(simulation.warnings.find("Freivalds"), std::string::npos);
      }
    }
  }
}

TEST_F(SpreadProduct, MakesParityAndCopiesWithoutTheMaster) {
  for (const char* scheme : {"steered", "uncoded", "replication", "speculative", "mds", "s2c2"}) {
    SCOPED_TRACE(scheme);
    Simulation simulation({.workers = 5, .tolerate = 2, .straggle = {"slow:workers=2,factor=50"}},
                          {.master = MasterModel{}});
    const Block x = badly_scaled_block({403, 400}, random);
    const auto [c, reference] = run(simulation, x, Form::plain, {.scheme = scheme});
    EXPECT_TRUE(reference.matches(c, scheme));
    const Report report = simulation.session.report();
    EXPECT_LT(report.bytes_to_workers + report.bytes_from_workers, x.bytes() / 4);
    EXPECT_EQ(simulation.warnings, "");
  }
}

// Worker 0 is dead, so under mds the others' parity counts.
Scenario spoiling_one_entry(WorkerId culprit, double error) {
  Scenario scenario{.faults = {{Fault::Kind::kill, 0}}};
  scenario.tamper = [=](WorkerId worker, Reply& reply) {
    if (worker != culprit || reply.results.empty()) return;
    Block& block = reply.results.front().block;
    std::vector values(block.values.as<double>().begin(), block.values.as<double>().end());
    values.back() += error;
    block.values = Bytes::adopt(std::move(values));
  };
  return scenario;
}

std::vector<WorkerId> blamed_in(const Report& report) {
  std::vector<WorkerId> blamed;
  for (const Report::Event& event : report.events) {
    if (event.kind == "corrupt") blamed.push_back(event.worker);
  }
  return blamed;
}

TEST_F(SpreadProduct, DropsTheWorkerThatSpoilsOneEntry) {
  for (const auto& [form, scheme] :
       {std::pair(Form::plain, "steered"), std::pair(Form::plain, "mds"),
        std::pair(Form::transposed, "steered"), std::pair(Form::gram, "steered")}) {
    for (const auto& [element, error] :
         {std::pair(Element::float64, 1e-6), std::pair(Element::int64, 1.0)}) {
      for (const WorkerId culprit : {1, 3}) {
        SCOPED_TRACE(fmt::format("{} {} {} {}", static_cast<int>(form), scheme, error, culprit));
        Simulation simulation({.workers = 4, .tolerate = 1}, spoiling_one_entry(culprit, error));
        const auto [c, reference] =
            run(simulation, random_block({120, 9, element}, random), form, {.scheme = scheme});
        EXPECT_TRUE(reference.matches(c, scheme));
        EXPECT_EQ(blamed_in(simulation.session.report()), std::vector{culprit});
      }
    }
  }
}

TEST_F(SpreadProduct, RaisesNoAlarmWhereRoundingErrorsAllLeanOneWay) {
  Simulation simulation({.workers = 3, .pace = 1});
  const Block x = make_block({200'000, 2}, [](std::size_t, std::size_t) { return 0.1; });
  const Block c = run(simulation, x, Form::gram).first;
  EXPECT_NEAR(c.values.as<double>()[0], 2000, 1e-7);
  EXPECT_EQ(simulation.warnings, "");
}

}  // namespace
}  // namespace firstk::test
