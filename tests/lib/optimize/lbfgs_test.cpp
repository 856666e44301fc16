#include "lib/optimize/lbfgs.h"

#include <gtest/gtest.h>

#include "lib/optimize/sgd.h"

namespace firstk::test {
namespace {

Lbfgs minimise(Objective objective, std::vector<double> start, std::vector<double> l1 = {}) {
  Lbfgs solver(std::move(objective), std::move(start), std::move(l1), 1e-13);
  for (int step = 0; step < 1000 && solver.status() == Lbfgs::Status::running; ++step)
    solver.step();
  return solver;
}

// ½‖x − (3, 0.5)‖², whose minimum under an L1 penalty of 1 is (2, 0).
double bowl(std::span<const double> x, std::span<double> gradient) {
  gradient[0] = x[0] - 3;
  gradient[1] = x[1] - 0.5;
  return ((gradient[0] * gradient[0]) + (gradient[1] * gradient[1])) / 2;
}

TEST(Lbfgs, FindsTheMinimumOfRosenbrocksFunction) {
  const Lbfgs solver = minimise(
      [](auto x, auto gradient) {
        const double valley = x[1] - (x[0] * x[0]);
        gradient[0] = (-400 * x[0] * valley) - (2 * (1 - x[0]));
        gradient[1] = 200 * valley;
        return (100 * valley * valley) + ((1 - x[0]) * (1 - x[0]));
      },
      {-1.2, 1});
  EXPECT_EQ(solver.status(), Lbfgs::Status::converged);
  EXPECT_NEAR(solver.x()[0], 1, 1e-9);
}

TEST(Lbfgs, BacksOffFromWhereTheObjectiveIsUndefined) {
  const Lbfgs solver = minimise(
      [](auto x, auto gradient) {
        gradient[0] = 1000 - (1 / x[0]);
        return (1000 * x[0]) - std::log(x[0]);
      },
      {1});
  EXPECT_EQ(solver.status(), Lbfgs::Status::converged);
  EXPECT_NEAR(solver.x()[0], 1e-3, 1e-11);
}

TEST(Lbfgs, StallsOnAWrongGradient) {
  const Lbfgs solver = minimise(
      [](auto x, auto gradient) {
        const double value = bowl(x, gradient);
        gradient[0] *= -1;
        return value;
      },
      {0, 0.5});
  EXPECT_EQ(solver.status(), Lbfgs::Status::stalled);
}

TEST(Optimisers, GiveExactZerosUnderL1) {
  const Lbfgs solver = minimise(bowl, {-4, 7}, {1, 1});
  EXPECT_NEAR(solver.x()[0], 2, 1e-10);
  EXPECT_EQ(solver.x()[1], 0);

  Sgd sgd({-4, 7}, {1, 1}, {500, 0.1, 0.9});
  std::array<double, 2> gradient{};
  while (sgd.steps_done() < 500) {
    bowl(sgd.x(), gradient);
    sgd.step(gradient);
  }
  EXPECT_NEAR(sgd.x()[0], 2, 1e-8);
  EXPECT_EQ(sgd.x()[1], 0);
}

}  // namespace
}  // namespace firstk::test
