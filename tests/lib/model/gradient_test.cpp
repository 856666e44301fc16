#include <gtest/gtest.h>

#include <numeric>

#include "lib/model/classes.h"
#include "lib/model/gradient_sum.h"
#include "lib/model/loss.h"
#include "lib/model/mini_batch.h"
#include "tests/support/training.h"

namespace firstk::test {
namespace {

struct Case {
  Case(const Shape& shape, Loss kind, Random& random)
      : loss(kind), data(random_data(shape, loss, random, true)) {
    parameters.resize((loss == Loss::softmax ? 3 : 1) * (shape.cols + 1));
    for (double& entry : parameters) entry = 0.02 * random.gaussian();
  }

  Loss loss;
  LabelledData data;
  Examples examples{data.features->read_all(), encode_labels(data, loss).values.into_bytes(),
                    SpoolVector<double>(data.weights).into_bytes()};
  std::vector<double> parameters;
};

constexpr std::array losses{Loss::squared, Loss::logistic, Loss::softmax, Loss::squared_hinge};

void expect_matches_definition(const Case& each, Random& random) {
  const std::size_t size = each.parameters.size();
  const ReferenceLoss reference(each.data, each.loss);
  const ReferenceLoss::Sum expected = reference.mean(each.parameters);
  const auto function = linear_function(function_of(each.loss));
  std::vector<double> gradient(size);
  const double value = function->add_gradient(each.examples, each.parameters, gradient);
  EXPECT_NEAR(value / expected.weight, expected.value, 1e-13 * expected.value);

  std::vector<double> direction(size);
  std::vector<double> moved = each.parameters;
  for (std::size_t i = 0; i < size; ++i) moved[i] += 1e-9 * (direction[i] = random.gaussian());
  std::vector<double> product(size);
  function->add_hessian_product(each.examples, each.parameters, direction, product);
  const std::vector<double> nearby = reference.mean(moved).gradient;
  for (std::size_t i = 0; i < size; ++i) {
    EXPECT_NEAR(gradient[i] / expected.weight, expected.gradient[i], 1e-12);
    EXPECT_NEAR(product[i] / expected.weight, (nearby[i] - expected.gradient[i]) / 1e-9, 1e-3);
  }
}

TEST(Gradient, MatchesTheDefinitionForEveryLossAndStorage) {
  Random random{1};
  for (const Loss loss : losses) {
    for (const std::size_t cols : {0, 1, 4, 7, 21}) {
      for (const Shape& shape : {Shape{43, cols}, Shape{42, cols, Element::float32},
                                 Shape{41, cols, Element::float64, true}}) {
        SCOPED_TRACE(testing::Message() << name_of(loss) << " " << shape.rows << "x" << cols);
        expect_matches_definition(Case(shape, loss, random), random);
      }
    }
  }
}

TEST(Gradient, HugeScoresStayFinite) {
  std::array score{1e6};
  EXPECT_EQ(function_of(Loss::logistic).value_and_slopes(-1, score), 1e6);
  EXPECT_EQ(score[0], 1);
  std::array scores{1e6, -1e6};
  EXPECT_EQ(function_of(Loss::softmax).value_and_slopes(1, scores), 2e6);
  EXPECT_EQ(scores, (std::array{1.0, -1.0}));
}

TEST(GradientSum, HasTheSameBitsOnAnyNumberOfThreads) {
  Random random{2};
  const Case each({20'000, 15}, Loss::logistic, random);
  const auto sum = [&](std::size_t threads) {
    const auto computation =
        start_gradient_sum(linear_function(function_of(each.loss)),
                           {{each.examples}, {each.examples.slice({0, 9000}), -0.5}},
                           dense_block(1, 16, each.parameters), threads);
    while (computation->advance() < 1) {
    }
    const Block result = computation->result();
    return std::vector(result.values.as<double>().begin(), result.values.as<double>().end());
  };
  EXPECT_EQ(sum(1), sum(3));

  std::vector<std::size_t> rows(20'000);
  std::iota(rows.begin(), rows.end(), 0);
  const ReferenceLoss reference(each.data, each.loss);
  EXPECT_NEAR(sum(3).back(),
              reference.sum(each.parameters, rows).value -
                  (reference.sum(each.parameters, std::span(rows).first(9000)).value / 2),
              1e-8);
}

TEST(MiniBatch, DrawsEveryRowWithItsChance) {
  for (const std::size_t rows : {1, 3, 50}) {
    for (const double fraction : {0.03, 0.25, 0.7}) {
      // Every third step is what a pipelined worker sees.
      for (const std::uint64_t stride : {1, 3}) {
        std::vector<double> draws(rows);
        for (std::uint64_t step = 0; step < 12'000; ++step) {
          for (const RowRange run : MiniBatch{5, step * stride, fraction}.rows_of(2, rows)) {
            for (std::size_t row = run.begin; row < run.end; ++row) ++draws.at(row);
          }
        }
        for (const double count : draws) EXPECT_NEAR(count / 12'000, fraction, 0.015);
      }
    }
  }
}

}  // namespace
}  // namespace firstk::test
