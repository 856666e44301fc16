#include <nlohmann/json.hpp>

#include "lib/model/loss.h"
#include "lib/model/predict.h"
#include "master/jobs/train/train.h"
#include "tests/support/each_scheme.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"
#include "tests/support/simulation.h"
#include "tests/support/trials.h"

namespace firstk::test {
namespace {

using Json = nlohmann::json;

class PublicSets : public SchemeTest {
 protected:
  void SetUp() override {
    if (!public_data()) GTEST_SKIP() << no_public_data;
    reference = Json::parse(read_file(path("reference.json")));
  }

  static std::string path(const std::string& name) { return *public_data() / name; }

  [[nodiscard]] LabelledData read(const std::string& name) const {
    const Json& facts = reference["datasets"][name];
    ReadOptions options;
    if (facts.value("label_column", Json()).is_number()) {
      options.label = std::to_string(facts["label_column"].get<int>() + 1);
    }
    for (const int column : facts.value("ignore_columns", Json::array())) {
      options.ignore.push_back(std::to_string(column + 1));
    }
    options.drop_missing = facts.contains("lines_with_missing_values");
    if (facts.contains("labels_file")) options.labels = path(facts["labels_file"]);
    return read_training_data(path(name), options);
  }

  static Trained fit(const LabelledData& data, const TrainOptions& options,
                     const ClusterOptions& cluster = {.workers = 2, .pace = 1}) {
    Simulation simulation(cluster);
    return train(simulation.session, data, options);
  }

  static Loss loss_of(const std::string& name) {
    if (name == "least_squares") return Loss::squared;
    return name == "squared_hinge" ? Loss::squared_hinge : loss_named(name);
  }

  void expect_reference(const std::string& name, const Json& facts, const std::string& loss,
                        const Json& expected) const {
    SCOPED_TRACE(name + " " + loss);
    const LabelledData data = read(name);
    const Trained trained = fit(data, {.loss = loss_of(loss), .l2 = 1e-3});
    EXPECT_TRUE(trained.converged);
    EXPECT_NEAR(trained.objective / expected["objective"].get<double>(), 1, 1e-9);
    const Metrics metrics = *predict(trained.model, data).metrics;
    EXPECT_NEAR(metrics.accuracy.value_or(metrics.rmse.value_or(0)),
                expected.value("train_accuracy", expected.value("train_rmse", -1.0)),
                1e-6 * metrics.rmse.value_or(1));
    if (!expected.contains("test_accuracy")) return;
    const LabelledData held_out =
        read_data_like(path(facts["test_file"]), {}, data.layout, data.features->shape().cols);
    EXPECT_DOUBLE_EQ(*predict(trained.model, held_out).metrics->accuracy,
                     expected["test_accuracy"]);
  }

  Json reference;
};

TEST_F(PublicSets, ReachTheirObjectivesWithDefaultSettings) {
  int fits = 0;
  for (const auto& [name, facts] : reference["datasets"].items()) {
    const std::string extension = std::filesystem::path(name).extension();
    if (std::string_view(".gz .bz2 .xz .zst .npz").find(extension) != std::string::npos &&
        extension.size() > 2) {
      continue;
    }
    const Json models =
        reference["datasets"][facts.value("same_as", name)].value("models", Json::object());
    for (const auto& [loss, expected] : models.items()) {
      expect_reference(name, facts, loss, expected);
      ++fits;
    }
  }
  EXPECT_GE(fits, 22);
}

TEST_F(PublicSets, GiveNistsCertifiedCoefficients) {
  ASSERT_EQ(reference["nist_certified"].size(), 5);
  for (const auto& [name, certified] : reference["nist_certified"].items()) {
    const Model model =
        fit(read(name), {.loss = Loss::squared, .l2 = 0, .intercept = certified["fit_intercept"]})
            .model;
    const auto expect_digits = [&](double ours, double theirs) {
      EXPECT_NEAR(ours, theirs, 1e-8 * std::abs(theirs)) << name;
    };
    expect_digits(model.intercept(0), certified["intercept"]);
    for (Eigen::Index j = 0; j < model.weights.cols(); ++j) {
      expect_digits(model.weights(0, j), certified["weights"][j]);
    }
  }
}

// From scikit-learn's ElasticNet and LogisticRegression (saga), with a tolerance of 1e-14.
TEST_F(PublicSets, AwkwardFilesGiveTheirModels) {
  const Json answers = Json::parse(read_file(path("awkward/expected.json")));
  const auto read_awkward = [](const std::string& name) {
    return read_training_data(path("awkward/" + name), {});
  };
  int checked = 0;
  for (const auto& [name, answer] : answers.items()) {
    for (const std::string loss : {"logistic", "softmax", "least_squares"}) {
      for (int workers = 1; answer.contains(loss) && workers <= 3; ++workers, ++checked) {
        const Trained trained = fit(read_awkward(name), {.loss = loss_of(loss), .l2 = 1e-3},
                                    {.workers = workers, .pace = 1});
        EXPECT_NEAR(trained.objective / answer[loss]["objective"].get<double>(), 1, 1e-9) << name;
      }
    }
  }
  EXPECT_EQ(checked, 18);

  const Model model = fit(read_awkward("width_train.svm"), {.l2 = 1e-3}).model;
  for (const std::string name : {"width_test_narrow.svm", "width_test_wide.svm"}) {
    const Eigen::MatrixXd scores =
        predict(model, read_data_like(path("awkward/" + name), {}, model.layout, 4)).scores;
    for (const int row : {0, 1})
      EXPECT_NEAR(scores(row, 0), answers[name]["scores_z"][row].get<double>(), 1e-4);
  }
  EXPECT_NEAR(fit(read_awkward("one_class.svm"), {.loss = Loss::squared}).model.intercept(0), 1,
              1e-12);
  EXPECT_TRUE(fails_with<InputError>(
      [&] { fit(read_awkward("one_class.svm"), {.loss = Loss::logistic}); }, {"one class"}));
}

TEST_F(PublicSets, AgreeWithScikitLearnUnderL1) {
  struct Case {
    const char* name;
    Loss loss;
    double l2;
    double l1;
    double objective;
    /// An x for each weight that is not zero.
    std::string_view support;
  };
  for (const Case& each : {
           Case{"csv/winequality-red.csv", Loss::squared, 0, 0.01, 0.23120478901942, "xx...xx..xx"},
           Case{"csv/winequality-red.csv", Loss::squared, 0.01, 0.002, 0.22292507457727,
                "xx..xxx.xxx"},
           Case{"libsvm/heart_scale", Loss::logistic, 0, 0.03, 0.49594500564925, ".xx...x.x.xxx"},
           Case{"libsvm/heart_scale", Loss::logistic, 0.01, 0.01, 0.42903716760962,
                ".xxx.xxxxxxxx"},
           Case{"libsvm/iris.scale", Loss::softmax, 0.01, 0.02, 0.55947180308851, ".xxx.x....xx"},
       }) {
    const Trained trained = fit(read(each.name), {.loss = each.loss, .l2 = each.l2, .l1 = each.l1});
    EXPECT_NEAR(trained.objective, each.objective, 1e-11) << each.name;
    std::string support;
    for (const double weight : trained.model.weights.reshaped<Eigen::RowMajor>()) {
      support += weight == 0 ? '.' : 'x';
    }
    EXPECT_EQ(support, each.support) << each.name;
    const Trained by_admm =
        fit(read(each.name), {.loss = each.loss, .l2 = each.l2, .l1 = each.l1, .solver = "admm"});
    EXPECT_NEAR(by_admm.objective / each.objective, 1, 1e-4) << each.name;
  }
}

TEST_F(PublicSets, ReachTheirObjectivesByAdmm) {
  for (const auto& [name, loss] : {std::pair("libsvm/heart_scale", "logistic"),
                                   std::pair("libsvm/heart_scale", "squared_hinge"),
                                   std::pair("libsvm/agaricus.txt.train", "logistic"),
                                   std::pair("libsvm/dna.scale", "softmax")}) {
    const Trained trained = fit(read(name), {.loss = loss_of(loss), .l2 = 1e-3, .solver = "admm"},
                                {.workers = 7, .pace = 1});
    const double optimum = reference["datasets"][name]["models"][loss]["objective"];
    EXPECT_NEAR(trained.objective / optimum, 1, 1e-5) << name;
    EXPECT_TRUE(trained.converged);
  }
}

class PublicSetsBySgd : public PublicSets {};
FIRSTK_FOR_EACH_TRAINING_SCHEME(PublicSetsBySgd);

TEST_P(PublicSetsBySgd, ComeWithinOnePercentThroughTransientStragglers) {
  std::vector<std::string> placements{""};
  if (GetParam().ends_with("gc")) placements.emplace_back("cyclic");
  if (GetParam() == "is-gc") placements.emplace_back("hybrid:c1=1,groups=2");
  const std::array sets{std::pair("libsvm/heart_scale", "logistic"),
                        std::pair("csv/winequality-red.csv", "least_squares")};
  const std::size_t count = GetParam() == "steered" ? sets.size() : trials(sets.size());
  for (const auto& [name, loss] : std::span(sets).first(count)) {
    for (const std::string& placement : placements) {
      const Trained trained =
          fit(read(name),
              {.loss = loss_of(loss),
               .l2 = 1e-3,
               .solver = "sgd",
               .scheme = GetParam(),
               .placement = placement},
              {.workers = 6, .tolerate = 2, .pace = 0.01, .straggle = {"transient"}});
      const double optimum = reference["datasets"][name]["models"][loss]["objective"];
      EXPECT_NEAR(trained.objective / optimum, 1, 0.01) << name << " " << placement;
      EXPECT_TRUE(trained.converged);
    }
  }
}

}  // namespace
}  // namespace firstk::test
