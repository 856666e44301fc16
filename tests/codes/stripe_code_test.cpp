#include "codes/rows/stripe_code.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "lib/base/random.h"

namespace firstk::test {
namespace {

std::vector<double> random_codeword(const StripeCode& code, std::size_t width, std::size_t length) {
  Random random{width, length};
  std::vector<double> symbols;
  while (symbols.size() < width) symbols.push_back(random.gaussian());
  while (symbols.size() < length) {
    const auto weights = code.parity(symbols.size());
    symbols.push_back(std::inner_product(weights.begin(), weights.end(), symbols.begin(), 0.0));
  }
  return symbols;
}

TEST(StripeCode, AnyWidthSymbolsGiveTheRestWithinTheGain) {
  for (std::size_t length = 2; length <= 12; ++length) {
    for (unsigned set = 1; set < 1U << length; ++set) {
      const auto width = static_cast<std::size_t>(std::popcount(set));
      const StripeCode code(width, length - width, 0);
      const std::vector<double> symbols = random_codeword(code, width, length);
      std::vector<std::size_t> at_hand;
      for (std::size_t symbol = length; symbol-- > 0;) {
        if ((set >> symbol) % 2 == 1) at_hand.push_back(symbol);
      }
      const auto recipes = code.recover(at_hand);
      ASSERT_EQ(recipes.size(), std::popcount(set >> width));
      for (const StripeCode::Recipe& recipe : recipes) {
        double value = 0;
        for (std::size_t i = 0; i < width; ++i) value += recipe.weights[i] * symbols[at_hand[i]];
        ASSERT_NEAR(value, symbols[recipe.symbol], 1e-14 * recipe.gain) << length << " " << set;
      }
    }
  }
}

TEST(StripeCode, OneMoreSymbolLowersTheGain) {
  const StripeCode code(6, 4, 0);
  const std::vector<std::size_t> at_hand{0, 2, 4, 6, 7, 8, 9};
  const auto with_enough = code.recover(std::span(at_hand).first(6));
  const auto with_more = code.recover(at_hand);
  ASSERT_EQ(with_more.size(), 3);
  for (std::size_t i = 0; i < 3; ++i) EXPECT_LT(with_more[i].gain, with_enough[i].gain);
}

}  // namespace
}  // namespace firstk::test
