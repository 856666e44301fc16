#include "lib/base/interruption.h"

#include <gtest/gtest.h>

#include "lib/matrix/row_source.h"

namespace firstk {
namespace {

TEST(Interruption, EndsAPassBetweenTwoPiecesAndOnlyWithinItsScope) {
  const Source source = source_of(dense_block(1000, 1000, std::vector<double>(1'000'000)));
  int pieces = 0;
  const auto pass = [&] {
    pieces = 0;
    source->for_each_piece([&](std::size_t /*first_row*/, const Block& /*piece*/) { ++pieces; });
  };
  pass();
  const int all = pieces;
  {
    const InterruptionScope scope([&] {
      if (pieces == 2) throw std::runtime_error("enough");
    });
    {
      const InterruptionScope inner([] {});
      pass();
      EXPECT_EQ(pieces, all);
    }
    EXPECT_THROW(pass(), std::runtime_error);
    EXPECT_EQ(pieces, 2);
  }
  pass();
  EXPECT_EQ(pieces, all);
}

}  // namespace
}  // namespace firstk
