#include <bit>
#include <cmath>
#include <fstream>
#include <memory>
#include <sstream>

#include "firstk/cluster.h"
#include "master/jobs/train/train.h"
#include "tests/support/each_scheme.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

/// Least squares as a model of the user's own. `before` sees the rows of each call.
CustomModel least_squares(const std::function<void(const Rows&)>& before = {}, double bias = 0) {
  return {"least squares", [=](const Rows& rows, auto weights, auto gradient) {
            if (before) before(rows);
            double sum = 0;
            for (std::size_t i = 0; i < rows.count; ++i) {
              const double residual = rows.dot(i, weights) - rows.labels[i] + bias;
              sum += rows.weight(i) * residual * residual / 2;
              rows.add_to(i, rows.weight(i) * residual, gradient);
            }
            return sum;
          }};
}

double with_flipped(double value, unsigned bit) {
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) ^ (std::uint64_t{1} << bit));
}

/// Its first call flips a bit of a value that its worker stores.
Scenario flipping(unsigned bit) {
  return {.models = {least_squares([bit, done = std::make_shared<bool>()](const Rows& rows) {
            if (std::exchange(*done, true)) return;
            auto& value = const_cast<double&>(rows.values[0]);  // NOLINT: the fault itself
            value = with_flipped(value, bit);
          })}};
}

LabelledData small_regression() {
  Random random{5};
  return random_data({96, 2}, Loss::squared, random);
}

std::vector<int> corrupt_workers(const Report& report) {
  std::vector<int> workers;
  for (const Report::Event& event : report.events) {
    if (event.kind == "corrupt") workers.push_back(event.worker);
  }
  return workers;
}

void expect_flip_found(const TrainOptions& options, unsigned bit, double tolerance) {
  SCOPED_TRACE(testing::Message() << options.scheme << options.solver << ", bit " << bit);
  const LabelledData data = small_regression();
  const CustomModel model = least_squares();
  Simulation calm({.workers = 4, .tolerate = 1}, {.models = {model}});
  const Trained right = train(calm.session, data, options, {.custom = &model});
  EXPECT_TRUE(corrupt_workers(calm.session.report()).empty());

  Simulation faulty({.workers = 4, .tolerate = 1}, flipping(bit));
  const Trained trained = train(faulty.session, data, options, {.custom = &model});
  EXPECT_EQ(corrupt_workers(faulty.session.report()).size(), 1);
  EXPECT_TRUE(contains(faulty.warnings, {"copy of the data has changed", "again"}));
  EXPECT_LE(std::abs(trained.objective - right.objective), tolerance * right.objective);
}

// The last digit changes next to nothing, and the highest bit of the exponent makes a fit diverge.
TEST(Audit, FindsAFlippedBitAndGivesTheSameModel) {
  for (const unsigned bit : {0, 54, 62}) expect_flip_found({}, bit, 0);
  expect_flip_found({.solver = "sgd", .steps = 20}, 62, 0);
}

TEST(Audit, FindsAFlippedBitUnderEverySchemeAndSolver) {
  for (const std::string& scheme : scheme_names(Purpose::train)) {
    expect_flip_found({.solver = "sgd", .scheme = scheme, .steps = 60}, 61, 0.5);
  }
  expect_flip_found({.solver = "sgd", .scheme = "bsp", .allreduce = "ring", .steps = 20}, 61, 1e-9);
  expect_flip_found({.solver = "admm", .steps = 60}, 55, 1e-3);
}

TEST(Audit, IsSkippedOnRequest) {
  const CustomModel model = least_squares();
  Simulation simulation({.workers = 4}, flipping(0));
  train(simulation.session, small_regression(), {.verify = false}, {.custom = &model});
  EXPECT_TRUE(corrupt_workers(simulation.session.report()).empty());
}

/// Worker 2 adds a thousandth to its sums, which `Scenario::tamper` does only in rounds.
Scenario with_wrong_sums() {
  Scenario scenario;
  scenario.tamper = [](WorkerId worker, Reply& reply) {
    for (Result& result : reply.results) {
      const Block right = result.block;
      result.block = make_block(right, [&](auto i, auto j) {
        return right.row<double>(i).values[j] * (worker == 2 ? 1.001 : 1);
      });
    }
  };
  return scenario;
}

// The fit goes on after its verdict, so its last round is as right as any.
TEST(Audit, TheMasterChecksAVerdictThatRestsOnAWorkerWhoIsThenSilentOrGone) {
  const LabelledData data = small_regression();
  for (const char* scheme : {"steered", "bsp"}) {
    TrainOptions options{.loss = Loss::squared, .scheme = scheme, .steps = 40};
    Simulation calm({.workers = 4, .tolerate = 1});
    const Trained right = train(calm.session, data, options);
    for (const Fault::Kind kind : {Fault::Kind::freeze, Fault::Kind::kill}) {
      for (const bool is_wrong : {false, true}) {
        Scenario scenario = is_wrong ? with_wrong_sums() : Scenario{};
        Simulation trial({.workers = 4, .tolerate = 1}, scenario);
        TrainOptions timed = options;
        timed.verify = false;
        timed.on_step = [&](const TrainProgress& progress) {
          if (progress.step == (kind == Fault::Kind::kill ? 30 : 40)) {
            scenario.faults = {{kind, 2, trial.session.now()}};
          }
        };
        train(trial.session, data, timed);

        Simulation simulation({.workers = 4, .tolerate = 1}, scenario);
        EXPECT_EQ(train(simulation.session, data, options).model.to_json(), right.model.to_json());
        EXPECT_EQ(corrupt_workers(simulation.session.report()),
                  is_wrong ? std::vector{2} : std::vector<int>{});
      }
    }
  }
}

TEST(Audit, TheDataIsNotBlamedForTheDivergenceOfAWorkerThatIsGone) {
  const LabelledData data = small_regression();
  TrainOptions options{.loss = Loss::squared, .solver = "sgd", .scheme = "bsp", .steps = 40};
  Simulation calm({.workers = 4});
  const Trained right = train(calm.session, data, options);

  Scenario scenario;
  TrainOptions timed = options;
  Simulation again({.workers = 4});
  timed.on_step = [&](const TrainProgress& progress) {
    if (progress.step == 30) scenario.faults = {{Fault::Kind::kill, 2, again.session.now()}};
  };
  train(again.session, data, timed);
  scenario.tamper = [](WorkerId worker, Reply& reply) {
    for (Result& result : reply.results) {
      if (worker == 2) result.block = make_block(result.block, [](auto, auto) { return 1e6; });
    }
  };
  Simulation simulation({.workers = 4}, scenario);
  EXPECT_NEAR(train(simulation.session, data, options).objective, right.objective, 1e-9);
}

TEST(Audit, TheMasterChecksAVerdictFromACheckpoint) {
  const LabelledData data = small_regression();
  for (const bool is_wrong : {false, true}) {
    const TempFolder folder;
    TrainOptions options{.loss = Loss::squared, .steps = 40};
    Simulation calm({.workers = 4});
    const Trained right = train(calm.session, data, options);

    options.checkpoint.directory = folder.path("saved");
    options.verify = false;
    Simulation first({.workers = 4}, is_wrong ? with_wrong_sums() : Scenario{});
    train(first.session, data, options);
    options.checkpoint.resume = options.verify = true;
    Simulation second({.workers = 4});
    EXPECT_EQ(train(second.session, data, options).model.to_json(), right.model.to_json());
    EXPECT_EQ(second.warnings.find("its checkpoint") != std::string::npos, is_wrong)
        << second.warnings;
  }
}

TEST(Audit, NamesTheWorkerWhoseArithmeticIsWrong) {
  const LabelledData data = small_regression();
  const CustomModel model = least_squares();
  Simulation calm({.workers = 4, .tolerate = 1}, {.models = {model}});
  Simulation simulation({.workers = 4, .tolerate = 1},
                        {.models = {model}, .other_models = {{1, least_squares({}, 0.1)}}});
  EXPECT_EQ(train(simulation.session, data, {}, {.custom = &model}).model.to_json(),
            train(calm.session, data, {}, {.custom = &model}).model.to_json());
  EXPECT_EQ(corrupt_workers(simulation.session.report()), std::vector{1});
  EXPECT_TRUE(contains(simulation.warnings, {"worker 1", "sums differ"}));
}

TEST(Audit, DropsNobodyWhereAllDifferFromTheMaster) {
  const CustomModel model = least_squares();
  Simulation simulation({.workers = 3}, {.models = {least_squares({}, 0.1)}});
  EXPECT_TRUE(fails_with<RunError>(
      [&] { train(simulation.session, small_regression(), {}, {.custom = &model}); },
      {"every worker", "same program"}));
  EXPECT_TRUE(corrupt_workers(simulation.session.report()).empty());
}

/// Flips a bit of each copy of this number in a process's memory, and returns how many there were.
int flip_in_process(std::int64_t pid, double number, unsigned bit) {
  // A sanitizer's own tables are larger than this, and hold no data.
  constexpr std::uint64_t largest_mapping = std::uint64_t{1} << 27U;
  const std::string folder = "/proc/" + std::to_string(pid);
  std::ifstream maps(folder + "/maps");
  std::fstream memory(folder + "/mem", std::ios::in | std::ios::out | std::ios::binary);
  const double flipped = with_flipped(number, bit);
  int count = 0;
  for (std::string line; std::getline(maps, line);) {
    std::int64_t begin = 0;
    std::int64_t end = 0;
    char dash = 0;
    std::string rights;
    std::istringstream(line) >> std::hex >> begin >> dash >> end >> rights;
    if (rights != "rw-p" || std::cmp_greater_equal(end - begin, largest_mapping)) continue;
    std::string bytes(end - begin, 0);
    memory.clear();
    memory.seekg(begin).read(bytes.data(), end - begin);
    const std::string_view wanted(reinterpret_cast<const char*>(&number), sizeof number);
    for (auto at = bytes.find(wanted); at != std::string::npos; at = bytes.find(wanted, at + 1)) {
      memory.seekp(begin + static_cast<std::int64_t>(at));
      memory.write(reinterpret_cast<const char*>(&flipped), sizeof flipped).flush();
      ++count;
    }
  }
  return count;
}

TEST(Audit, FindsAFlippedBitInTheMemoryOfARealWorker) {
  constexpr double marked = 1.2345678912345;
  Random random{6};
  Eigen::MatrixXd features(300, 4);
  for (double& value : features.reshaped()) value = random.gaussian();
  features(17, 2) = marked;
  const Dataset data(features, (features.col(0).array() + features.col(2).array().sin()).matrix());

  Cluster cluster({.workers = 2, .tolerate = 0});
  const Model right = cluster.train(data).model;
  const Report before = cluster.report();
  std::vector<int> hit;
  TrainOptions options;
  options.on_step = [&](const TrainProgress& /*progress*/) {
    if (!hit.empty()) return;
    for (const Report::Worker& worker : before.workers) {
      if (flip_in_process(worker.pid, marked, 55) > 0) hit.push_back(worker.id);
    }
  };
  const Fit fit = cluster.train(data, options);
  // The other worker may have a copy from the first fit in freed memory.
  const std::vector<int> named = corrupt_workers(fit.report);
  ASSERT_EQ(named.size(), 1);
  EXPECT_EQ(std::ranges::count(hit, named[0]), 1);
  EXPECT_EQ(fit.model.to_json(), right.to_json());
}

}  // namespace
}  // namespace firstk::test
