#include "master/jobs/checkpoint/checkpoint.h"

#include <gtest/gtest.h>

#include <bit>

#include "lib/io/common/input_file.h"
#include "master/jobs/train/train.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

struct Stop {};

class Checkpoints : public testing::Test {
 protected:
  /// The model's text, or nothing where the fit is stopped after `last_step`.
  std::string fit(TrainOptions options, int last_step = 0,
                  ClusterOptions cluster = {.workers = 3}) {
    options.on_step = [&](const TrainProgress& progress) {
      ++steps_run;
      if (progress.step == last_step) throw Stop();
    };
    Simulation simulation(std::move(cluster));
    steps_run = 0;
    try {
      return train(simulation.session, data, options).model.to_json();
    } catch (const Stop&) {
      return "";
    }
  }

  [[nodiscard]] TrainOptions saving(TrainOptions options, bool resume) const {
    options.checkpoint = {folder.path("saved"), 0, resume};
    return options;
  }

  void restore_sample(const std::string& name) {
    std::filesystem::create_directory(folder.path("saved"));
    folder.write("saved/checkpoint", read_file(sample_path("checkpoint-" + name)));
  }

  /// Finishes 40 Fibonacci steps of which 25 are saved.
  void expect_power_to_resume(const std::string& scheme) {
    MultiplyOptions options = fortieth_power;
    options.scheme = scheme;
    Simulation simulation({.workers = 3});
    EXPECT_EQ(entries_of(simulation.multiply(fibonacci_step, fibonacci_start, options)),
              (std::vector<long double>{165580141, 102334155}));
    EXPECT_EQ(simulation.session.report().round_seconds.size(), 15);
  }

  TempFolder folder;
  Random random{51};
  LabelledData data = random_data({150, 6}, Loss::logistic, random);
  int steps_run = 0;

  const Block fibonacci_step = dense_block(2, 2, std::vector<std::int64_t>{1, 1, 1, 0});
  const Block fibonacci_start = dense_block(2, 1, std::vector<std::int64_t>{1, 0});
  const MultiplyOptions fortieth_power{.power = 40, .checkpoint = {folder.path("saved"), {}, true}};
};

TEST_F(Checkpoints, ResumeAfterAnyStepToTheSameBytes) {
  for (const TrainOptions& options :
       {TrainOptions{}, TrainOptions{.l1 = 0.05}, TrainOptions{.solver = "sgd", .steps = 12}}) {
    const std::string unbroken = fit(options);
    const int steps = steps_run;
    fit(saving(options, false), 1);
    for (int step = 2; step <= steps; ++step) {
      fit(saving(options, true), step, {.workers = 3, .tolerate = step % 3, .straggle = {"exp"}});
      // A Newton step is saved only whole, and takes a few rounds.
      ASSERT_LE(steps_run, options.solver.empty() ? 4 : 1);
    }
    EXPECT_EQ(fit(saving(options, true)), unbroken);
    EXPECT_EQ(steps_run, 0);
  }
}

TEST_F(Checkpoints, ARoundThatFailsSavesTheStepsBeforeIt) {
  TrainOptions options = saving({}, true);
  options.checkpoint.every = 1000;
  EXPECT_THROW(fit(options, 0, {.workers = 3, .straggle = {"dead:workers=3,from=4"}}), RunError);
  const std::string resumed = fit(options);
  const int rest = steps_run;
  EXPECT_EQ(resumed, fit({}));
  EXPECT_EQ(rest, steps_run - 4);
}

TEST_F(Checkpoints, OfOtherDataOrOptionsAreRefusedByName) {
  fit(saving({.l2 = 0.5}, false), 2);
  const auto refuses = [&](const TrainOptions& options, std::string_view cause, int workers = 3) {
    EXPECT_TRUE(fails_with<InputError>([&] { fit(options, 0, {.workers = workers}); }, {cause}));
  };
  refuses(saving({.l2 = 0.5}, false), "give --resume");
  refuses(saving({.l2 = 0.25}, true), "--l2 was 0.5 and is now 0.25");
  refuses(saving({.l2 = 0.5}, true), "--workers was 3", 4);
  refuses(saving({.l2 = 0.5, .solver = "sgd"}, true), "--solver");
  refuses({.checkpoint = {.resume = true}}, "give --checkpoint");
  data.labels.values[7] = 1 - data.labels.values[7];
  refuses(saving({.l2 = 0.5}, true), "the labels");
  data.features = random_data({150, 6}, Loss::logistic, random).features;
  refuses(saving({.l2 = 0.5}, true), "the data");

  std::string bytes = read_file(folder.path("saved/checkpoint"));
  bytes[bytes.size() - 20] ^= 1;
  folder.write("saved/checkpoint", bytes);
  refuses(saving({.l2 = 0.5}, true), "damaged");
}

TEST_F(Checkpoints, APowerResumesUnderAnotherScheme) {
  Simulation dying({.workers = 2, .straggle = {"dead:workers=2,from=25"}});
  EXPECT_THROW(dying.multiply(fibonacci_step, fibonacci_start, fortieth_power), RunError);
  expect_power_to_resume("replication");
}

TEST_F(Checkpoints, Format1OfAPowerStillResumes) {
  restore_sample("1-power");
  expect_power_to_resume("steered");
}

// The samples were stopped after the first few steps of these fits.
TEST_F(Checkpoints, EveryFormatStillResumes) {
  data.features =
      source_of(make_block({150, 6}, [](auto i, auto j) { return (i * i * (j + 3)) % 17; }));
  for (std::size_t i = 0; i < 150; ++i) data.labels.values[i] = i % 17 < 7 || i % 5 == 0 ? 1 : 0;
  for (const auto& [sample, saved_steps] :
       {std::pair{"1-auto", 3}, {"1-sgd", 3}, {"1-admm", 4}, {"2-auto", 10}}) {
    const std::string solver = std::string(sample).substr(2);
    const TrainOptions options{.solver = solver, .steps = 40};
    const Model unbroken = Model::from_json(fit(options));
    restore_sample(sample);
    EXPECT_TRUE(
        Model::from_json(fit(saving(options, true))).weights.isApprox(unbroken.weights, 1e-6));
    EXPECT_EQ(steps_run, 40 - saved_steps) << solver;
  }
}

TEST(Shards, AnyNMinusSGiveTheCheckpointAndFewerOrDamagedOnesNothing) {
  const Bytes whole = map_file(sample_path("checkpoint-2-auto"));
  const std::vector<Shard> all = shards_of(whole, 7, 3);
  for (unsigned set = 0; set < 1U << 7U; ++set) {
    std::vector<Shard> some;
    for (const Shard& shard : all) {
      if ((set >> shard.index & 1U) != 0) some.push_back(shard);
    }
    const std::vector<Checkpoint> found = checkpoints_in(some);
    ASSERT_EQ(found.size(), std::popcount(set) >= 4 ? 1 : 0);
    if (found.empty()) continue;
    EXPECT_EQ(as_text(found[0].to_bytes()), as_text(whole));
    std::swap(some[0].bytes, some[1].bytes);
    EXPECT_TRUE(checkpoints_in(some).empty());
  }
}

TEST(Shards, OfTwoCheckpointsOfOneSizeAreNotMixed) {
  std::vector<Shard> shards;
  for (const std::uint64_t steps : {5, 6}) {
    Checkpoint checkpoint;
    checkpoint.steps = steps;
    for (const Shard& shard : shards_of(checkpoint.to_bytes(), 4, 1)) {
      if (shard.index != steps % 4) shards.push_back(shard);
    }
  }
  const std::vector<Checkpoint> found = checkpoints_in(shards);
  ASSERT_EQ(found.size(), 2);
  EXPECT_EQ(found[1].steps, 6);
}

}  // namespace
}  // namespace firstk::test
