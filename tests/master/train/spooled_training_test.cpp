#include <gtest/gtest.h>

#include "tests/support/resident_rows.h"
#include "tests/support/variable.h"

namespace firstk::test {
namespace {

TEST(SpooledTraining, GivesTheSameGradient) {
  const auto gradient = [] {
    ResidentRows rows({.workers = 3}, {});
    return rows.gradient_at(rows.draw_parameters());
  };
  const std::vector<double> expected = gradient();
  const ScopedVariable budget = input_memory(0);
  EXPECT_EQ(gradient(), expected);
}

}  // namespace
}  // namespace firstk::test
