#include "master/jobs/train/train.h"

#include <cmath>

#include "lib/model/loss.h"
#include "lib/model/predict.h"
#include "tests/support/each_scheme.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/simulation.h"
#include "tests/support/training.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

constexpr std::array losses{Loss::squared, Loss::logistic, Loss::softmax, Loss::squared_hinge};

Trained fit(const LabelledData& data, const TrainOptions& options,
            const CustomModel* custom = nullptr, const ClusterOptions& cluster = {.workers = 3},
            Scenario scenario = {}) {
  Simulation simulation(cluster, std::move(scenario));
  return train(simulation.session, data, options, {.custom = custom});
}

void expect_optimal(const LabelledData& data, const TrainOptions& options) {
  SCOPED_TRACE(testing::Message() << name_of(*options.loss) << " l1 " << options.l1);
  const Trained trained = fit(data, options);
  const ReferenceLoss reference(data, *options.loss);
  EXPECT_TRUE(trained.converged);
  EXPECT_LT(reference.steepest_slope(trained.model, options.intercept), 1e-5);
  EXPECT_NEAR(trained.objective, reference.objective(trained.model), 1e-12);
  if (options.l1 > 0 && options.intercept) {
    EXPECT_TRUE((trained.model.weights.array() == 0).any());
  }
}

TEST(Train, ReachesTheOptimumOfEveryLossAndPenalty) {
  Random random{1};
  for (const Loss loss : losses) {
    for (const Shape& shape : {Shape{200, 12}, Shape{200, 12, Element::float64, true},
                               Shape{200, 12, Element::float32}, Shape{200, 12, Element::int64}}) {
      const LabelledData data = random_data(shape, loss, random, random.below(2) == 0);
      expect_optimal(data, {.loss = loss});
      expect_optimal(data, {.loss = loss, .l2 = 0, .l1 = 0.1});
      expect_optimal(data, {.loss = loss, .l2 = 0.01, .l1 = 0.1, .intercept = false});
    }
  }
}

TEST(Train, CopesWithTinyConstantAndCollinearData) {
  Random random{2};
  for (const Shape& shape : {Shape{1, 3}, Shape{2, 9}, Shape{30, 0}}) {
    expect_optimal(random_data(shape, Loss::squared, random), {.loss = Loss::squared});
  }
  LabelledData data = random_data({50, 1}, Loss::squared, random);
  data.features = source_of(make_block({50, 4}, [](std::size_t row, std::size_t column) {
    return column == 3 ? 0.1 : static_cast<double>(row % 3 == column);
  }));
  expect_optimal(data, {.loss = Loss::squared, .l2 = 0});
  EXPECT_LT(fit(data, {.loss = Loss::squared, .l2 = 0}).model.weights.norm(), 3);
}

// The labels follow feature 1, and `disguise` hides that in a very flat direction.
void expect_signal_found(const std::function<double(std::span<const double>, int, int)>& disguise,
                         TrainOptions options) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random{seed};
    std::vector<std::array<double, 4>> rows(300);
    LabelledData data;
    for (auto& row : rows) {
      for (double& value : row) value = random.gaussian();
      data.labels.values.push_back(row[1] + (0.5 * random.gaussian()) > 0 ? 1 : 0);
    }
    data.labels.values[0] = 1;
    data.features = source_of(
        make_block({rows.size(), 4}, [&](int i, int j) { return disguise(rows[i], i, j); }));
    options.loss = seed % 2 == 0 ? Loss::logistic : Loss::squared_hinge;
    // The default for large data.
    options.tol = 1e-7;
    const Trained trained = fit(data, options);
    EXPECT_TRUE(trained.converged) << seed;
    EXPECT_GT(predict(trained.model, data).metrics->accuracy, 0.7) << seed;
  }
}

TEST(Train, DoesNotTakeAPlateauForTheOptimum) {
  expect_signal_found([](auto row, int i, int j) { return i == 0 && j == 1 ? 1e8 : row[j]; }, {});
}

TEST(Train, FollowsANarrowValleyUnderL1) {
  expect_signal_found(
      [](auto row, int /*i*/, int j) { return row[j] + (j < 2 ? 1e5 * row[0] : 0); },
      {.l2 = 0, .l1 = 1e-3});
  expect_signal_found([](auto row, int /*i*/, int j) { return row[j] + 1e5; },
                      {.l1 = 1e-3, .intercept = false});
}

TEST(Train, IsNotMisledByAFarFirstRowOfNoAccount) {
  Random random{10};
  for (const bool sparse : {false, true}) {
    const Shape shape{100, 3, Element::float64, sparse};
    LabelledData data = random_data(shape, Loss::squared, random, true);
    data.features = source_of(make_block(shape, [&](std::size_t row, std::size_t /*column*/) {
      return row == 0 ? 1e12 : data.labels.values[row] + random.gaussian();
    }));
    data.weights[0] = 1e-40;
    expect_optimal(data, {.loss = Loss::squared});
  }
}

TEST(Train, TakesMillionsOfSparseFeatures) {
  Random random{3};
  LabelledData narrow = random_data({100, 8, Element::float64, true}, Loss::logistic, random);
  LabelledData wide = narrow;
  Block block = narrow.features->read_all();
  std::vector<std::uint32_t> columns;
  for (const std::uint32_t column : block.columns.as<std::uint32_t>()) {
    columns.push_back(column * 400'000);
  }
  block.columns = Bytes::adopt(std::move(columns));
  block.cols = 3'000'000;
  wide.features = source_of(block);
  const Model expected = fit(narrow, {}).model;
  const Model model = fit(wide, {}).model;
  ASSERT_EQ(model.weights.cols(), 3'000'000);
  for (Eigen::Index j = 0; j < 8; ++j)
    EXPECT_EQ(model.weights(0, j * 400'000), expected.weights(0, j));
}

TEST(Train, WorkingSetsGiveTheSameBytesWithoutRoomToKeepTheirRows) {
  Random random{5};
  SparseRows<double> rows;
  LabelledData data;
  for (std::size_t row = 0; row < 3000; ++row) {
    const std::size_t first = random.below(8);
    rows.add(first, 1);
    for (std::size_t band = 1; band < 100; ++band) rows.add((band * 500) + random.below(500), 1);
    rows.end_row();
    data.labels.values.push_back(static_cast<double>(first) + (0.1 * random.gaussian()));
  }
  data.features = source_of(std::move(rows).finish(50'000));
  const TrainOptions options{.loss = Loss::squared, .l2 = 0.01, .l1 = 0.02};
  const Trained roomy = fit(data, options);
  EXPECT_LT(roomy.steps, 10U);
  EXPECT_GT((roomy.model.weights.array() != 0).count(), 4);
  // A worker needs 6 MB.
  const Trained tight =
      fit(data, options, nullptr, {.workers = 3, .straggle = {"dead:workers=1,from=4"}},
          {.worker_memory = 9'000'000});
  EXPECT_EQ(tight.model.weights, roomy.model.weights);
}

TEST(Train, RowsThatAreShuffledInRunsAreEachUsedOnce) {
  Random random{6};
  expect_optimal(random_data({40'013, 3, Element::float64, true}, Loss::logistic, random, true),
                 {.loss = Loss::logistic});
}

TEST(Train, SteeredGivesTheSameBytesWhateverHappensToTheWorkers) {
  Random random{4};
  const LabelledData data = random_data({700, 5}, Loss::softmax, random, true);
  for (const TrainOptions& options :
       {TrainOptions{.loss = Loss::softmax},
        TrainOptions{.loss = Loss::softmax, .solver = "sgd", .steps = 30}}) {
    const std::string calm = fit(data, options, nullptr, {.workers = 5}).model.to_json();
    for (int trial = 0; trial < 25; ++trial) {
      Scenario scenario;
      for (std::size_t count = random.below(8); count > 0; --count) {
        const Time time = 0.2 * std::pow(random.uniform(), 3);
        scenario.faults.push_back({static_cast<Fault::Kind>(random.below(3)), 1 + random.below(4),
                                   time, time + (8 * std::pow(random.uniform(), 6))});
      }
      const ClusterOptions cluster{.workers = 5,
                                   .tolerate = random.below(5),
                                   .pace = 0.001 * (1 + trial),
                                   .straggle = {trial % 2 == 0 ? "exp:mean=2" : "transient"}};
      ASSERT_EQ(fit(data, options, nullptr, cluster, scenario).model.to_json(), calm) << trial;
    }
  }
}

class EachTrainingScheme : public SchemeTest {};
FIRSTK_FOR_EACH_TRAINING_SCHEME(EachTrainingScheme);

TEST_P(EachTrainingScheme, SurvivesAnyFaultsThatLeaveOneWorker) {
  Random random{5};
  const LabelledData data = random_data({300, 4}, Loss::logistic, random);
  const double optimum = fit(data, {}).objective;
  const bool exact = find_scheme(GetParam(), Purpose::train).training.exact;
  for (std::uint64_t seed = 0; seed < trials(40); ++seed) {
    const std::size_t workers = 2 + random.below(6);
    Scenario scenario;
    for (std::size_t count = random.below(10); count > 0; --count) {
      const Time time = 0.1 * std::pow(random.uniform(), 3);
      scenario.faults.push_back({static_cast<Fault::Kind>(random.below(3)),
                                 1 + random.below(workers - 1), time,
                                 time + (12 * std::pow(random.uniform(), 6))});
    }
    const Trained trained =
        fit(data, {.scheme = GetParam(), .steps = 60}, nullptr,
            {.workers = workers, .tolerate = random.below(workers), .seed = seed}, scenario);
    EXPECT_EQ(trained.steps, 60);
    EXPECT_NEAR(trained.objective, optimum, exact ? 1e-11 : 0.15) << seed;
    EXPECT_EQ(trained.recovered_fraction.has_value(), !exact);
  }
}

TEST(Train, SaysWhenItStopsShortOrDiverges) {
  Random random{6};
  const LabelledData data = random_data({200, 6}, Loss::squared, random);
  for (const TrainOptions& options :
       {TrainOptions{.steps = 1}, TrainOptions{.solver = "sgd", .steps = 2}}) {
    Simulation simulation({.workers = 2});
    EXPECT_FALSE(train(simulation.session, data, options).converged);
    EXPECT_TRUE(contains(simulation.warnings, {"not converged", "--steps"}));
  }
  for (const int steps : {5, 2000}) {
    EXPECT_TRUE(fails_with<RunError>(
        [&] { fit(data, {.solver = "sgd", .steps = steps, .learning_rate = 50}); },
        {"diverged", "--learning-rate"}));
  }
  Simulation simulation({.workers = 2});
  const LabelledData separable = random_data({6, 9}, Loss::logistic, random);
  EXPECT_FALSE(train(simulation.session, separable, {.l2 = 0}).converged);
  EXPECT_TRUE(contains(simulation.warnings, {"separated", "--l2"}));
}

TEST(Train, SaysWhenSgdEndsOnAPlateau) {
  Random random{11};
  std::vector<double> signal(300);
  for (double& value : signal) value = random.gaussian();
  LabelledData data;
  for (const double value : signal) data.labels.values.push_back(value > 0 ? 1 : 0);
  data.features =
      source_of(make_block({signal.size(), 4}, [&](std::size_t row, std::size_t column) {
        return 1e3 + (column == 1 ? signal[row] : random.gaussian());
      }));
  const Trained trained = fit(data, {.l1 = 1e-9, .intercept = false, .solver = "sgd"});
  EXPECT_GT(trained.objective, 0.6);
  EXPECT_FALSE(trained.converged);
}

TEST(Train, NamesValuesThatItCannotUse) {
  Random random{7};
  LabelledData data = random_data({20, 3}, Loss::logistic, random);
  const auto with = [&](double value, bool sparse) {
    data.features = source_of(make_block({20, 3, Element::float64, sparse}, [=](auto i, auto j) {
      return i == 11 && j == 2 ? value : 0.0;
    }));
    return [&] { fit(data, {}); };
  };
  for (const bool sparse : {false, true}) {
    EXPECT_TRUE(fails_with<InputError>(with(NAN, sparse), {"NaN", "row 12, column 3"}));
    EXPECT_TRUE(fails_with<InputError>(with(1e200, sparse), {"feature 3", "scale"}));
  }
  LabelledData tiny = random_data({20, 3}, Loss::squared, random);
  for (double& label : tiny.labels.values) label *= 1e-170;
  EXPECT_TRUE(fails_with<InputError>([&] { fit(tiny, {}); }, {"labels", "scale them up"}));
  data.weights.assign(20, 0);
  EXPECT_TRUE(fails_with<InputError>(with(1, false), {"weights", "add up to 0"}));
}

TEST(Train, RefusesOptionsThatAreWrongOrWouldBeIgnored) {
  Random random{8};
  const LabelledData data = random_data({20, 3}, Loss::logistic, random);
  const auto refuses = [&](const TrainOptions& options, std::string_view cause) {
    EXPECT_TRUE(fails_with<InputError>([&] { fit(data, options); }, {cause}));
  };
  refuses({.l2 = -1}, "--l2");
  refuses({.l1 = NAN}, "--l1");
  refuses({.solver = "newton"}, "'newton'");
  refuses({.solver = "auto", .scheme = "pgc"}, "--solver sgd");
  refuses({.scheme = "mds"}, "is-gc");
  refuses({.placement = "cyclic"}, "--placement has no effect");
  refuses({.scheme = "gc", .placement = "hybrid:c1=1,groups=1"}, "only for --scheme is-gc");
  refuses({.scheme = "gc", .placement = "fractional"}, "divide");
  refuses({.scheme = "pgc", .wait_for = 2}, "--wait-for has no effect");
  refuses({.scheme = "is-gc", .wait_for = 4}, "from 1 to 3");
  refuses({.scheme = "is-gc", .deadline = 0}, "--deadline");
  refuses({.batch = 5}, "--batch has no effect");
  refuses({.solver = "sgd", .epochs = 1, .steps = 1}, "leave one out");
  refuses({.solver = "sgd", .momentum = 1}, "below 1");
}

// Poisson regression, which is no built-in loss. With only a constant, exp(w) is the mean count.
CustomModel poisson() {
  CustomModel model;
  model.name = "poisson";
  model.value_and_gradient = [](const Rows& rows, auto w, auto gradient) {
    double sum = 0;
    for (std::size_t i = 0; i < rows.count; ++i) {
      const double z = rows.dot(i, w);
      sum += rows.weight(i) * (std::exp(z) - (rows.labels[i] * z));
      rows.add_to(i, rows.weight(i) * (std::exp(z) - rows.labels[i]), gradient);
    }
    return sum;
  };
  return model;
}

// One indicator for each of two groups, whose counts have the means 1.5 and 3.
LabelledData counts(bool sparse) {
  LabelledData data;
  data.features = source_of(make_block({600, 2, Element::float64, sparse},
                                       [](auto i, auto j) { return i % 2 == j ? 1.0 : 0.0; }));
  for (int i = 0; i < 600; ++i) data.labels.values.push_back((1 + (i % 2)) * (1 + (i / 2 % 2)));
  return data;
}

TEST_P(EachTrainingScheme, FitsAModelOfTheUsersOwn) {
  const CustomModel model = poisson();
  Scenario scenario;
  scenario.models = {model};
  for (const bool sparse : {false, true}) {
    const Model fitted = fit(counts(sparse), {.scheme = GetParam()}, &model,
                             {.workers = 4, .straggle = {"transient"}}, scenario)
                             .model;
    EXPECT_NEAR(fitted.weights(0, 0), std::log(1.5), 0.02);
    EXPECT_NEAR(fitted.weights(0, 1), std::log(3), 0.02);
    EXPECT_EQ(Model::from_json(fitted.to_json()).name, "poisson");
  }
}

TEST(CustomModel, IsFittedByAdmmWithoutAHessian) {
  const CustomModel model = poisson();
  Scenario scenario;
  scenario.models = {model};
  const Model fitted =
      fit(counts(false), {.solver = "admm"}, &model, {.workers = 3}, scenario).model;
  EXPECT_NEAR(fitted.weights(0, 0), std::log(1.5), 0.002);
  EXPECT_NEAR(fitted.weights(0, 1), std::log(3), 0.002);
}

TEST(CustomModel, WorkersThatLackItOrThrowSayWhy) {
  CustomModel model = poisson();
  EXPECT_TRUE(fails_with<RunError>([&] { fit(counts(false), {}, &model); },
                                   {"no model 'poisson'", "run_worker"}));
  model.value_and_gradient = [](auto&&...) -> double { throw std::runtime_error("a bad count"); };
  Scenario scenario;
  scenario.models = {model};
  EXPECT_TRUE(
      fails_with<RunError>([&] { fit(counts(false), {}, &model, {.workers = 2}, scenario); },
                           {"worker 1", "a bad count"}));
}

// Nothing scales the features of such a model, and nothing is known of its curvature.
TEST(CustomFit, WithAHugeValueIsRightOrSaysThatItIsNot) {
  const CustomModel model{"own logistic", [](const Rows& rows, auto weights, auto gradient) {
                            double sum = 0;
                            for (std::size_t i = 0; i < rows.count; ++i) {
                              const double margin = rows.labels[i] * rows.dot(i, weights);
                              sum +=
                                  std::log1p(std::exp(-std::abs(margin))) + std::fmax(-margin, 0);
                              rows.add_to(i, -rows.labels[i] / (1 + std::exp(margin)), gradient);
                            }
                            return sum;
                          }};
  const auto fit = [&](std::uint64_t seed, double huge, const TrainOptions& options) {
    Random random{seed};
    std::vector<double> features;
    LabelledData data;
    for (int row = 0; row < 200; ++row) {
      const double x = row == 0 ? huge : random.gaussian();
      const double y = random.gaussian();
      features.insert(features.end(), {x, y});
      data.labels.values.push_back((2 * x) + y + (2 * random.gaussian()) > 0 ? 1 : -1);
    }
    data.features = source_of(dense_block(200, 2, features));
    Simulation simulation({.workers = 2}, {.models = {model}});
    return train(simulation.session, data, options, {.custom = &model});
  };
  for (std::uint64_t seed = 0; seed < trials(3); ++seed) {
    for (const TrainOptions& options :
         {TrainOptions{}, TrainOptions{.l2 = 0.005}, TrainOptions{.solver = "sgd", .steps = 100}}) {
      // At the optimum the huge value's row has no loss, whatever its size.
      const double optimum = fit(seed, 1e3, {.l2 = options.l2}).objective;
      for (const double huge : {1e9, 1e14, 1e30, 1e100}) {
        const Trained trained = fit(seed, huge, options);
        const double allowed = options.solver.empty() ? 1e-6 : 0.01;
        EXPECT_EQ(trained.converged, trained.objective <= (1 + allowed) * optimum)
            << seed << ' ' << options.solver << ' ' << huge;
      }
    }
  }
}

}  // namespace
}  // namespace firstk::test
