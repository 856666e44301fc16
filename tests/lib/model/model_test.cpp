#include <gtest/gtest.h>

#include <cmath>

#include "firstk/predict.h"
#include "lib/model/classes.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/paths.h"

namespace firstk::test {
namespace {

Model sample() { return Model::load(sample_path("model-1.json")); }

TEST(ModelFile, Format1OpensWhole) {
  const Model model = sample();
  EXPECT_EQ(model.loss, Loss::logistic);
  EXPECT_EQ(model.classes, (std::vector<std::string>{"no", "s\xed"}));
  EXPECT_EQ(model.weights, Eigen::RowVector2d(0.5, -2));
  EXPECT_EQ(model.intercept(0), 0.1);
  EXPECT_EQ(model.l2, 0.001);
  EXPECT_EQ(model.l1, 0.25);
  EXPECT_EQ(
      model.layout,
      (DataLayout{"table", 1, {"id", "a", "b", "y"}, {"ignored", "feature", "feature", "label"}}));
  EXPECT_EQ(Model::from_json(model.to_json()).to_json(), model.to_json());
}

TEST(ModelFile, KeepsEveryBitOfItsNumbers) {
  Model model;
  model.loss = Loss::softmax;
  model.classes = {"\"a\"\n", "b", "<c>"};
  model.weights = Eigen::MatrixXd::Random(3, 50).array().pow(101);
  model.weights(0, 0) = 1e20;
  model.weights(0, 1) = 5e-324;
  model.intercept = Eigen::Vector3d(1e308, -1.0 / 3, 0);
  const TempFolder folder;
  model.save(folder.path("model.json"));
  const Model loaded = Model::load(folder.path("model.json"));
  EXPECT_EQ(loaded.weights, model.weights);
  EXPECT_EQ(loaded.intercept, model.intercept);
  EXPECT_EQ(loaded.classes, model.classes);

  model.weights(1, 1) = NAN;
  EXPECT_TRUE(fails_with<InputError>([&] { model.save(folder.path("model.json")); }, {"finite"}));
}

TEST(ModelFile, RefusesWhatIsDamagedOrNewer) {
  const auto open = [](const std::string& rest) {
    return [=] { Model::from_json(R"({"kind": "firstk-model", "loss": "squared", )" + rest); };
  };
  EXPECT_NO_THROW(open(R"("format": 1, "weights": [[1]], "intercept": [0]})")());
  EXPECT_TRUE(fails_with<InputError>(open(R"("format": 3})"), {"newer"}));
  EXPECT_TRUE(fails_with<InputError>(open(R"("format": 1, "weights": [[1)"), {"cut short"}));
  for (const char* weights : {"[[1], [2]]", "[[1], [2, 3]]", "[]", "[1]", "[[null]]"}) {
    EXPECT_TRUE(fails_with<InputError>(
        open(std::string(R"("format": 1, "intercept": [0], "weights": )") + weights + "}"),
        {"damaged"}));
  }
}

TEST(ModelFile, NamesTheDamagedField) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("weights": [[1]])", "it has no 'intercept'"},
      {R"("weights": [["1"]], "intercept": [0])", "'weights' has a value of the wrong type"},
      {R"("weights": [[1]], "intercept": [0], "l2": null)", "'l2' has"},
      {R"("weights": [[1]], "intercept": [0], "data": 1)", "'data' has"},
      {R"("weights": [[1]], "intercept": [0], "data": {"column_names": [1]})",
       "'column_names' has"},
  };
  for (const auto& [fields, cause] : cases) {
    const std::string text = R"({"kind": "firstk-model", "loss": "squared", )" + fields + "}";
    EXPECT_TRUE(fails_with<InputError>([&] { Model::from_json(text); }, {"damaged", cause}));
  }
}

TEST(Predict, GivesScoresClassesProbabilitiesAndWeightedMetrics) {
  Model model = sample();
  model.classes = {"-1", "+1"};
  const Eigen::MatrixXd x{{2, 0}, {0, 1}, {0, 0}};
  const Prediction result =
      predict(model, Dataset(x, Eigen::Vector3d(1, -1, -1), Eigen::Vector3d(1, 1, 2)));
  EXPECT_TRUE(result.scores.isApprox(Eigen::Vector3d(1.1, -1.9, 0.1)));
  EXPECT_EQ(result.classes, (std::vector<std::size_t>{1, 0, 1}));
  EXPECT_NEAR(result.probabilities(0, 1), 0.750260105595, 1e-12);
  EXPECT_EQ(result.metrics->accuracy, 0.5);
  const Eigen::MatrixXd& p = result.probabilities;
  EXPECT_NEAR(*result.metrics->log_loss, -std::log(p(0, 1) * p(1, 0) * p(2, 0) * p(2, 0)) / 4,
              1e-14);

  const Metrics unknown = *predict(model, Dataset(x, Eigen::Vector3d(1, 0, 0))).metrics;
  EXPECT_EQ(unknown.unknown_labels, 2);
  EXPECT_FALSE(unknown.log_loss);
  EXPECT_FALSE(predict(model, Dataset(x)).metrics);

  model.loss = Loss::squared;
  EXPECT_NEAR(*predict(model, Dataset(x, Eigen::Vector3d(4.1, -1.9, 0.1))).metrics->rmse,
              std::sqrt(3), 1e-14);
}

TEST(Predict, RefusesDataThatDoesNotSuit) {
  const auto on = [](const Eigen::MatrixXd& x) { return [=] { predict(sample(), Dataset(x)); }; };
  EXPECT_TRUE(fails_with<InputError>(on(Eigen::MatrixXd::Ones(2, 3)), {"3 features", "has 2"}));
  EXPECT_TRUE(fails_with<InputError>(on(Eigen::MatrixXd{{1, 2}, {NAN, 1}}), {"row 2, column 1"}));
  EXPECT_TRUE(fails_with<InputError>(on(Eigen::MatrixXd{{1, 1.7e308}}), {"overflows"}));
}

TEST(Labels, ChooseTheLossOrAsk) {
  const auto encode = [](std::vector<double> values, std::optional<Loss> loss = {}) {
    LabelledData data;
    data.labels.values = std::move(values);
    return encode_labels(data, loss);
  };
  const EncodedLabels two = encode({10, 9, 10});
  EXPECT_EQ(two.loss, Loss::logistic);
  EXPECT_EQ(two.classes, (std::vector<std::string>{"9", "10"}));
  EXPECT_EQ(two.values, (std::vector<double>{1, -1, 1}));
  EXPECT_EQ(encode({1, 2, 2.5}).loss, Loss::squared);
  EXPECT_TRUE(fails_with<InputError>([&] { encode({1, 2, 3}); }, {"softmax", "squared"}));
  EXPECT_TRUE(fails_with<InputError>([&] { encode({1, 1}); }, {"only one class (1)"}));
  EXPECT_TRUE(fails_with<InputError>([&] { encode({1, 2, 3}, Loss::logistic); }, {"needs two"}));
}

TEST(Labels, NeedTwoClassesThatHaveWeight) {
  LabelledData data;
  data.labels.values = {1, 2, 3, 2};
  data.weights = {0, 1, 0, 5};
  EXPECT_TRUE(fails_with<InputError>([&] { encode_labels(data, Loss::softmax); },
                                     {"only one class (2)", "--weights"}));
  data.weights[2] = 1;
  EXPECT_EQ(encode_labels(data, Loss::softmax).classes.size(), 3);
}

}  // namespace
}  // namespace firstk::test
