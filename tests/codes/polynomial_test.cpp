#include <gtest/gtest.h>

#include <numeric>

#include "codes/gradient/combine.h"
#include "codes/polynomial/polynomial_recipe.h"
#include "codes/polynomial/split.h"
#include "lib/matrix/product.h"
#include "tests/support/products.h"

namespace firstk::test {
namespace {

using Family = PolynomialCode::Family;
using Part = PolynomialCode::Part;
using Direction = CodeStep::Direction;

Block product_of(const Block& a, const Block& b) {
  const auto computation = start_product(a, b);
  while (computation->advance() < 1) {
  }
  return computation->result();
}

double distance(const Block& a, const Block& b) {
  if (Shape(a) != Shape(b)) return HUGE_VAL;
  const std::vector<long double> left = entries_of(a);
  const std::vector<long double> right = entries_of(b);
  long double largest = 0;
  for (std::size_t i = 0; i < left.size(); ++i)
    largest = std::max(largest, std::abs(left[i] - right[i]));
  return static_cast<double>(largest);
}

/// A random chain of steps in any order, on two workers more than it needs, and matrices for it.
struct Trial {
  Trial(Family family, Random& random) {
    CodeDescription chain = PolynomialCode(family, 1, random.next(), {}).description();
    for (std::size_t tries = 1 + random.below(5); tries > 0; --tries) {
      const CodeStep step{static_cast<Direction>(random.below(3)), 2 + random.below(3)};
      if (step.direction == Direction::p && !PolynomialCode::allows_p(family, step.factor))
        continue;
      chain.steps.push_back(step);
      if (threshold_of(PolynomialCode(chain).split()) > 24) chain.steps.pop_back();
    }
    chain.first_steps = random.below(chain.steps.size() + 1);
    threshold = static_cast<std::size_t>(threshold_of(PolynomialCode(chain).split()));
    chain.parameter =
        PolynomialCode(family, threshold + 2, chain.parameter, {}).description().parameter;
    code = PolynomialCode(chain);
    const Element element = code.exact() ? Element::gf256 : Element::float64;
    a = random_block({random.below(20), random.below(20), element}, random);
    b = random_block({a.cols, random.below(90), element}, random);
  }

  [[nodiscard]] Block share_of_a(std::size_t role) const {
    const Block first = combine(code.of_a(role, Part::first, a), a);
    return combine(code.of_a(role, Part::further, first), first);
  }

  [[nodiscard]] Block share_of_b(std::size_t role) const {
    const Block first = combine(code.of_b(role, Part::first, b), b);
    return combine(code.of_b(role, Part::further, first), first);
  }

  PolynomialCode code{Family::chebyshev, 1, 0, {}};
  std::size_t threshold = 0;
  Block a;
  Block b;
};

class EachFamily : public testing::TestWithParam<Family> {
 protected:
  Random random{static_cast<std::uint64_t>(GetParam())};
};
INSTANTIATE_TEST_SUITE_P(, EachFamily,
                         testing::Values(Family::chebyshev, Family::gaussian, Family::monomial));

TEST_P(EachFamily, AReencodedShareEqualsTheShareEncodedDirectly) {
  for (int count = 0; count < 300; ++count) {
    const Trial trial(GetParam(), random);
    const std::size_t role = random.below(trial.threshold + 2);
    const PolynomialCode& code = trial.code;
    ASSERT_LT(
        distance(trial.share_of_a(role), combine(code.of_a(role, Part::whole, trial.a), trial.a)),
        1e-12);
    ASSERT_LT(
        distance(trial.share_of_b(role), combine(code.of_b(role, Part::whole, trial.b), trial.b)),
        1e-12);
  }
}

TEST_P(EachFamily, AShareIsTheSameFromAnyPiecesOfTheMatrix) {
  for (int count = 0; count < 200; ++count) {
    const Trial trial(GetParam(), random);
    std::vector<Block> pieces;
    for (std::size_t top = 0; pieces.empty() || top < trial.a.rows; top += pieces.back().rows) {
      pieces.push_back(trial.a.slice({top, std::min(trial.a.rows, top + random.below(6))}));
    }
    const Combination combination = trial.code.of_a(1, Part::whole, trial.a);
    const Block whole = combine(combination, trial.a);
    const Buffer share(whole.values.size());
    combine_rows(combination, pieces, {0, whole.rows}, share.data());
    ASSERT_EQ(distance(whole, dense_block(whole.element, whole.rows, whole.cols, share.bytes())),
              0);
  }
}

TEST_P(EachFamily, AnyThresholdOfRepliesDecodesAndOneFewerDoesNot) {
  for (int count = 0; count < 200; ++count) {
    const Trial trial(GetParam(), random);
    SCOPED_TRACE(trial.code.split().text());
    std::vector<std::size_t> roles = random.permutation(trial.threshold + 2);
    roles.resize(trial.threshold);
    std::vector<Block> products;
    products.reserve(roles.size());
    for (const std::size_t role : roles) {
      products.push_back(product_of(trial.share_of_a(role), trial.share_of_b(role)));
    }
    const Shape shape = product_shape(trial.a, trial.b);
    const Buffer c = decode(trial.code, recipe_for(trial.code, roles), products, shape);
    ASSERT_TRUE(
        ReferenceProduct(trial.a, trial.b)
            .matches(dense_block(shape.element, shape.rows, shape.cols, c.bytes()), "entangled"));
    roles.pop_back();
    if (!roles.empty()) {
      ASSERT_GT(recipe_for(trial.code, roles).residual, 1e-4);
    }
  }
}

TEST(ChebyshevCode, HasTheWorkedWeights) {
  const PolynomialCode code(Family::chebyshev, 3, 0, {1, 1, 2});
  EXPECT_EQ(code.description().parameter, 5);
  const std::vector<std::size_t> all{0, 1, 2};
  const std::array slab_weights{2.0, -1.618034, 0.618034};
  const std::array decoding{0.2, -0.3236068, 0.1236068};
  for (const std::size_t role : all) {
    EXPECT_NEAR(code.of_a(role, Part::whole, {}).weights[1], slab_weights.at(role), 1e-6);
    EXPECT_NEAR(code.of_b(role, Part::whole, {}).weights[0], slab_weights.at(role), 1e-6);
    EXPECT_NEAR(recipe_for(code, all).weights[role], decoding.at(role), 1e-7);
  }
}

TEST(ChebyshevCode, NeighbouringRepliesOfManyWorkersFailTheGuard) {
  std::vector<std::size_t> roles(19);
  std::iota(roles.begin(), roles.end(), 0);
  const PolynomialRecipe recipe =
      recipe_for(PolynomialCode(Family::chebyshev, 40, 0, {19, 1, 1}), roles);
  EXPECT_GT(recipe.residual + (1e-15 * recipe.gain), 1e-6);
}

TEST(PolynomialCode, RefusesAnImpossibleDescription) {
  EXPECT_THROW(PolynomialCode({Family::chebyshev, 0}), std::invalid_argument);
  EXPECT_THROW(PolynomialCode({Family::chebyshev, 5, {{Direction::m, 0}}}), std::invalid_argument);
  EXPECT_THROW(PolynomialCode({Family::monomial, 0, {{Direction::p, 3}}}), std::invalid_argument);
  EXPECT_THROW(PolynomialCode({Family::gaussian, 0, {}, 1}), std::invalid_argument);
}

TEST(ByteProduct, EqualsTheSchoolbookMethodAcrossItsTiles) {
  Random random{5};
  for (const auto [rows, inner, cols] :
       {std::array{7, 70, 63}, {7, 33, 64}, {2, 35, 8200}, {1, 1, 1}, {3, 0, 100}, {0, 5, 100}}) {
    const auto draw = [&](std::size_t height, std::size_t width) {
      return random_block({height, width, Element::gf256}, random);
    };
    const Block a = draw(rows, inner);
    const Block b = draw(inner, cols);
    EXPECT_TRUE(ReferenceProduct(a, b).matches(product_of(a, b)));
  }
}

TEST(ByteProduct, HasTheRightTableForEveryCoefficient) {
  std::vector<std::uint8_t> all(256);
  std::iota(all.begin(), all.end(), 0);
  const Block a = dense_block(256, 1, all);
  const Block b = dense_block(1, 256, all);
  EXPECT_TRUE(ReferenceProduct(a, b).matches(product_of(a, b)));
}

}  // namespace
}  // namespace firstk::test
