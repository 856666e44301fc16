#include <gtest/gtest.h>

#include "lib/base/random.h"
#include "lib/model/loss.h"

namespace firstk::test {
namespace {

TEST(LogisticRows, AreWithinAFewUnitsOfTheLastPlace) {
  Random random{3};
  std::vector<double> scores{0, 1e-300, -1e-17, 700, -700, 1e300, -1e300};
  for (int i = 0; i < 20'000; ++i) scores.push_back(random.gaussian() * std::pow(10, (i % 7) - 4));
  std::vector<double> labels(scores.size());
  for (double& label : labels) label = random.below(2) == 0 ? -1 : 1;
  std::vector<double> slopes = scores;
  std::vector<double> values(scores.size());
  function_of(Loss::logistic).of_many_rows(labels, slopes, values);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const long double margin = labels[i] * scores[i];
    const auto value =
        static_cast<double>(std::log1p(std::exp(-std::abs(margin))) + std::max(-margin, 0.0L));
    const auto slope = static_cast<double>(-labels[i] / (1 + std::exp(margin)));
    ASSERT_NEAR(values[i], value, 1e-15 * value) << scores[i];
    ASSERT_NEAR(slopes[i], slope, 1e-15 * std::abs(slope)) << scores[i];
  }
  slopes = {NAN, HUGE_VAL, -HUGE_VAL};
  function_of(Loss::logistic).of_many_rows(std::vector{1.0, 1.0, 1.0}, slopes, values);
  EXPECT_TRUE(std::isnan(values[0]) && std::isnan(slopes[0]));
  EXPECT_EQ((std::vector{values[1], slopes[1], values[2], slopes[2]}),
            (std::vector{0.0, 0.0, HUGE_VAL, -1.0}));
}

TEST(PoissonRows, KeepTheirDigitsNearALargeLabel) {
  Random random{4};
  std::vector<double> labels;
  std::vector<double> scores;
  for (int i = 0; i < 20'000; ++i) {
    labels.push_back(i % 5 == 0 ? 0 : std::exp(8 * random.gaussian()));
    scores.push_back(std::log(labels.back() + (i % 5 == 0 ? 1 : 0)) +
                     (random.gaussian() * std::pow(10, (i % 4) - 2)));
  }
  std::vector<double> slopes = scores;
  std::vector<double> values(scores.size());
  function_of(Loss::poisson).of_many_rows(labels, slopes, values);
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const long double y = labels[i];
    const long double mean = std::exp(static_cast<long double>(scores[i]));
    const auto value = static_cast<double>(mean - y + (y > 0 ? y * (std::log(y) - scores[i]) : 0));
    const auto slope = static_cast<double>(mean - y);
    ASSERT_NEAR(values[i], value, (1e-13 * std::abs(slope)) + (1e-15 * value) + (1e-17 * labels[i]))
        << i;
    ASSERT_NEAR(slopes[i], slope, 1e-13 * static_cast<double>(mean + y)) << i;
  }
  slopes = {NAN, 800, -800};
  function_of(Loss::poisson).of_many_rows(std::vector{1.0, 1.0, 2.0}, slopes, values);
  EXPECT_TRUE(std::isnan(values[0]));
  EXPECT_EQ((std::vector{values[1], slopes[2]}), (std::vector{HUGE_VAL, -2.0}));
}

TEST(LossTable, IsInTheOrderOfTheEnumeration) {
  int position = 0;
  for (const LossFunction* loss : built_in_losses()) {
    EXPECT_EQ(loss->loss, static_cast<Loss>(position++)) << loss->name;
    EXPECT_EQ(loss_named(loss->name), loss->loss);
  }
}

TEST(LossTable, HasTheDerivativesThatDifferencesGive) {
  constexpr double step = 1e-6;
  Random random{0};
  for (const LossFunction* loss : built_in_losses()) {
    SCOPED_TRACE(loss->name);
    const std::size_t outputs = loss->scores_each_class() ? 3 : 1;
    for (int trial = 0; trial < 20; ++trial) {
      const double label = loss->has_classes() ? 1 : random.uniform();
      std::vector<double> scores(outputs);
      for (double& score : scores) score = 2 * random.gaussian();
      std::vector<double> slopes = scores;
      std::vector<double> moved = scores;
      moved[0] += step;
      const double value = loss->value_and_slopes(label, slopes);
      EXPECT_GE(value, 0);
      EXPECT_NEAR((loss->value_and_slopes(label, moved) - value) / step, slopes[0], 1e-4);

      std::vector<double> direction(outputs);
      direction[0] = 1;
      loss->curvature_times(label, scores, direction);
      for (std::size_t k = 0; k < outputs; ++k)
        EXPECT_NEAR((moved[k] - slopes[k]) / step, scores[k], 1e-4);
    }
  }
}

}  // namespace

}  // namespace firstk::test
