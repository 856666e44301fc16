#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "lib/base/random.h"
#include "tests/fuzz/targets.h"

namespace firstk::test {
namespace {

RawBytes mutated(RawBytes input, Random& random) {
  const std::size_t place = random.below(input.size());
  const std::size_t length = std::min(1 + random.below(16), input.size() - place);
  const auto start = input.begin() + static_cast<std::ptrdiff_t>(place);
  const auto end = start + static_cast<std::ptrdiff_t>(length);
  switch (random.below(5)) {
    case 0:
      *start ^= std::byte{1} << random.below(8);
      break;
    case 1:
      std::fill(start, end, std::array{std::byte{0}, std::byte{0xff}}.at(random.below(2)));
      break;
    case 2:
      input.erase(start, end);
      break;
    case 3:
      input.insert(start, length, static_cast<std::byte>(random.next()));
      break;
    default:
      input.resize(place);
  }
  return input;
}

class FuzzCorpus : public testing::TestWithParam<FuzzTarget> {};
INSTANTIATE_TEST_SUITE_P(, FuzzCorpus, testing::ValuesIn(fuzz_targets()),
                         [](const auto& each) { return std::string(each.param.name); });

TEST_P(FuzzCorpus, SeedsAreAcceptedAndTheirMutationsDoNoHarm) {
  constexpr int mutations_of_each = 50;
  const FuzzTarget& target = GetParam();
  Random random{1};
  int accepted = 0;
  int refused = 0;
  for (const RawBytes& seed : target.seeds()) {
    ASSERT_TRUE(target.run(seed)) << testing::PrintToString(seed);
    for (int trial = 0; trial < mutations_of_each; ++trial) {
      ++(target.run(mutated(seed, random)) ? accepted : refused);
    }
  }
  EXPECT_GT(accepted, 0);
  EXPECT_GT(refused, 0);
}

}  // namespace
}  // namespace firstk::test
