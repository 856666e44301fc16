#include <gtest/gtest.h>

#include "lib/base/random.h"
#include "lib/model/loss.h"

namespace firstk::test {
namespace {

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
