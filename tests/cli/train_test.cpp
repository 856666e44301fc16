#include <fmt/format.h>
#include <gtest/gtest.h>

#include <csignal>

#include "firstk/firstk.h"
#include "lib/base/random.h"
#include "tests/support/each_scheme.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/program.h"

namespace firstk::test {
namespace {

class TrainCommand : public SchemeTest {
 protected:
  static std::string table() {
    Random random{1};
    std::string text = "name;size;kind;age\n";
    for (int row = 0; row < 400; ++row) {
      const double size = random.gaussian();
      text += fmt::format("n{};{};{};{}\n", row, 1000 * size,
                          size + (0.3 * random.gaussian()) > 0 ? "big" : "Small", random.below(90));
    }
    return text;
  }

  [[nodiscard]] std::vector<std::string> train(const std::vector<std::string>& options) const {
    std::vector<std::string> all{"train", data, "-o", model, "--label", "kind", "--ignore", "name"};
    all.insert(all.end(), options.begin(), options.end());
    return all;
  }

  std::string model_of(const std::vector<std::string>& options) {
    Program program(train(options));
    EXPECT_EQ(program.finish(), 0) << program.errors();
    return read_file(model);
  }

  static std::string output_of(const std::vector<std::string>& arguments) {
    Program program(arguments);
    EXPECT_EQ(program.finish(), 0) << program.errors();
    return program.output();
  }

  TempFolder folder;
  std::string data = folder.write("data.csv", table());
  std::string model = folder.path("model.json");
  std::string report = folder.path("report.json");
};

TEST_F(TrainCommand, FitsValidatesAndPredicts) {
  Program fit(train({"--validate", data, "--report", report}));
  ASSERT_EQ(fit.finish(), 0) << fit.errors();
  EXPECT_TRUE(contains(fit.errors(), {"step 1: objective 0.693", "held out: accuracy", "converged",
                                      "on 400 rows", "log loss"}));
  const Report figures = Report::from_json(read_file(report));
  EXPECT_EQ(figures.converged, true);
  EXPECT_LT(*figures.objective, 0.3);
  EXPECT_FALSE(figures.recovered_fraction);

  const std::string fresh = folder.write("new.csv", "age;size\n40;-3000\n40;3000\n");
  EXPECT_EQ(output_of({"predict", model, fresh}), "Small\nbig\n");
  const Model saved = Model::load(model);
  const double score = saved.weights.row(0).dot(Eigen::Vector2d(-3000, 40)) + saved.intercept(0);
  EXPECT_NEAR(std::stod(output_of({"predict", model, fresh, "--scores"})), score, 1e-12);
  EXPECT_NEAR(std::stod(output_of({"predict", model, fresh, "--probabilities"})),
              1 / (1 + std::exp(score)), 1e-12);

  Program measured({"predict", model, data});
  EXPECT_EQ(measured.finish(), 0);
  EXPECT_TRUE(contains(measured.errors(), {"on 400 rows", "accuracy 0.", "log loss"}));
}

TEST_F(TrainCommand, PredictMeasuresOnlyTheRowsThatHaveALabel) {
  model_of({});
  const std::string rows = "age;size;kind\n40;-3000;\n40;3000;big\n40;3000;NA\n40;3000;Small\n";
  const std::string partly = folder.write("partly.csv", rows);
  Program program({"predict", model, partly});
  EXPECT_EQ(program.finish(), 0);
  EXPECT_EQ(program.output(), "Small\nbig\nbig\nbig\n");
  EXPECT_TRUE(contains(program.errors(), {"2 of 4 rows lack a label", "2 rows", "accuracy 0.5"}));

  Program fit({"train", partly, "-o", model, "--label", "kind"});
  EXPECT_EQ(fit.finish(), 2);
  EXPECT_TRUE(contains(fit.errors(), {"line 2", "--drop-missing"}));
}

TEST_F(TrainCommand, PredictWritesNoTextUnderTheNameOfAMatrixFile) {
  model_of({});
  Program program({"predict", model, data, "--scores", "-o", folder.path("scores.NPY")});
  EXPECT_EQ(program.finish(), 2);
  EXPECT_TRUE(contains(program.errors(), {"writes text", ".csv"}));
}

TEST_F(TrainCommand, FitsAMatrixWithLabelsAndWeightsFromFiles) {
  const std::string x =
      save(folder.path("x.npy"), dense_block(4, 1, std::vector{0.0, 1.0, 2.0, 3.0}));
  const std::string y =
      save(folder.path("y.npy"), dense_block(4, 1, std::vector{0.5, 2.5, 4.5, 9.0}), true);
  const Model fitted =
      Model::from_json(output_of({"train", x, "--labels", y, "--weights",
                                  folder.write("w.txt", "1\n2\n1\n0\n"), "--l2", "0"}));
  EXPECT_NEAR(fitted.weights(0, 0), 2, 1e-12);
  EXPECT_NEAR(fitted.intercept(0), 0.5, 1e-12);
}

TEST_F(TrainCommand, GivesTheSameBytesWithSlowKilledAndStoppedWorkers) {
  const std::vector<std::string> common{"--workers", "5", "--solver", "sgd", "--steps", "150"};
  const std::string calm = model_of(common);
  std::vector<std::string> options = common;
  options.insert(options.end(), {"--tolerate", "3", "--threads", "2", "--pace", "0.0002",
                                 "--verbose", "--straggle", "exp", "--straggle", "dead:from=20"});
  Program program(train(options));
  const std::vector<pid_t> pids = program.await_workers(2);
  program.await("step 1:");
  kill(pids[0], SIGKILL);
  kill(pids[1], SIGSTOP);
  ASSERT_EQ(program.finish(), 0) << program.errors();
  EXPECT_EQ(read_file(model), calm);
}

TEST_F(TrainCommand, AFailedFitLeavesTheOldModel) {
  folder.write("model.json", "old");
  const auto expect_failure = [&](const std::vector<std::string>& options, int status,
                                  std::string_view cause) {
    Program program(train(options));
    EXPECT_EQ(program.finish(), status);
    EXPECT_TRUE(contains(program.errors(), {cause}));
    EXPECT_EQ(read_file(model), "old");
  };
  expect_failure({"--loss", "squared"}, 2, "are text");
  expect_failure({"--loss", "hinge"}, 2, "squared-hinge");
  expect_failure({"--solver", "sgd", "--batch", "some"}, 2, "--batch");
  expect_failure({"--validate", folder.path("none.csv")}, 2, "none.csv");
  expect_failure({"--loss", "squared-hinge", "--solver", "sgd", "--learning-rate", "1e6"}, 1,
                 "diverged");
}

class TrainCommandByScheme : public TrainCommand {};
FIRSTK_FOR_EACH_TRAINING_SCHEME(TrainCommandByScheme);

TEST_P(TrainCommandByScheme, FitsOverTcpWhileAWorkerDies) {
  model_of({"--report", report});
  const double optimum = *Report::from_json(read_file(report)).objective;
  model_of({"--scheme", GetParam(), "--workers", "4", "--solver", "sgd", "--steps", "300",
            "--batch", "all", "--straggle", "dead:from=250", "--report", report});
  const Report figures = Report::from_json(read_file(report));
  EXPECT_EQ(figures.scheme, GetParam());
  EXPECT_EQ(figures.round_seconds.size(), 300);
  // Which workers reply first is up to the machine, and the inexact schemes fit their rows.
  EXPECT_NEAR(*figures.objective / optimum, 1, figures.recovered_fraction ? 0.2 : 0.01);
}

TEST(TrainApi, FitsAndPredictsAndReportsEachFitAlone) {
  Cluster cluster({.workers = 3});
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(90, 4);
  const Eigen::VectorXd y = (x * Eigen::Vector4d(1, -2, 0, 3)).array() + 0.5;
  const Dataset dense(x, y);
  const Fit first = cluster.train(dense, {.loss = Loss::squared, .l2 = 0, .validate = &dense});
  EXPECT_LT(*first.validation->rmse, 1e-12);
  EXPECT_TRUE(predict(first.model, Dataset(x)).scores.isApprox(y));

  struct Stop {};
  const auto stop = [](const TrainProgress&) { throw Stop(); };
  EXPECT_THROW(std::ignore = cluster.train(dense, {.on_step = stop}), Stop);

  const Eigen::SparseMatrix<double> sparse = x.sparseView();
  const Fit second = cluster.train(Dataset(sparse, y), {.l2 = 0, .steps = 7});
  EXPECT_TRUE(second.model.weights.isApprox(first.model.weights, 1e-10));
  EXPECT_EQ(second.report.round_seconds.size(), 7);

  EXPECT_TRUE(fails_with<InputError>([&] { return Dataset(x, y.head(5)); }, {"5 labels for 90"}));
  EXPECT_TRUE(fails_with<InputError>([&] { return Dataset(x, y, -y); }, {"the weight of row"}));
}

}  // namespace
}  // namespace firstk::test
