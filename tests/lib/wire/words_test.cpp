#include "lib/wire/words.h"

#include <gtest/gtest.h>

#include <bit>

#include "lib/base/random.h"
#include "lib/wire/wire_error.h"

namespace firstk::test {
namespace {

TEST(Words, KeepEveryBitAndAreNeverLarger) {
  Random random{1};
  for (std::size_t count = 0; count < 300; ++count) {
    const double density = random.uniform();
    std::vector<double> values(count);
    std::size_t stored = 0;
    for (double& value : values) {
      if (random.uniform() > density) continue;
      value = random.below(4) == 0 ? -0.0 : 1 + random.uniform();
      ++stored;
    }
    const Bytes bytes = Bytes::adopt(values);
    const Words words = Words::of(bytes);
    EXPECT_TRUE(std::ranges::equal(words.whole().view(), bytes.view()));
    EXPECT_EQ(words.bytes(), 8 * std::min(count, stored + ((count + 63) / 64)));
  }
}

TEST(Words, RefuseAMaskThatDoesNotFit) {
  const Bytes three_bits = Bytes::adopt(std::vector<std::uint64_t>{7});
  const Bytes two_values = Bytes::adopt(std::vector{1.0, 2.0});
  for (const Words& words :
       {Words{64, three_bits, two_values}, Words{2, three_bits, two_values},
        Words{1ULL << 60U, three_bits, two_values}, Words{3, {}, two_values}}) {
    EXPECT_THROW(std::ignore = words.whole(), WireError);
  }
}

TEST(Words, ShortenedKeepEveryBit) {
  Random random{2};
  for (std::size_t count = 0; count < 1200; count += 2) {
    const double odd_part = random.uniform();
    std::vector<std::uint32_t> values(count);
    for (std::uint32_t& value : values) {
      value = std::bit_cast<std::uint32_t>(static_cast<float>(random.gaussian()));
      if (random.uniform() < odd_part / 2) value = random.below(2) * random.below(1ULL << 32U);
    }
    const Bytes bytes = Bytes::adopt(values);
    const Words words = Words::of(bytes).shortened();
    EXPECT_TRUE(std::ranges::equal(words.whole().view(), bytes.view()));
    EXPECT_LE(words.bytes(), bytes.size());
  }
}

TEST(Words, ShortenGaussianFloatsByASeventhAndRefuseEveryTruncation) {
  Random random{3};
  std::vector<float> floats(4000);
  std::ranges::generate(floats, [&] { return static_cast<float>(random.gaussian()); });
  Words words = Words::of(Bytes::adopt(floats)).shortened();
  EXPECT_LT(words.bytes(), 4 * floats.size() * 6 / 7);
  while (words.values.size() > 0) {
    words.values = words.values.slice(0, words.values.size() * 99 / 100);
    EXPECT_THROW(std::ignore = words.whole(), WireError);
  }
}

TEST(Words, PayOnlyWhereTheirCopyIsSmall) {
  const auto pay = [](std::size_t count, std::size_t nonzeros) {
    std::vector<double> values(count);
    std::fill_n(values.rbegin(), nonzeros, 1);
    return Words::pay_for(Bytes::adopt(std::move(values)));
  };
  EXPECT_TRUE(pay(1600, 1400));
  EXPECT_FALSE(pay(1600, 1550));
  EXPECT_TRUE(pay(2'000'000, 500'000));
  EXPECT_FALSE(pay(2'000'000, 600'000));
}

}  // namespace
}  // namespace firstk::test
