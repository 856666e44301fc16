#include "lib/matrix/product.h"

#include <gtest/gtest.h>

#include "lib/matrix/convert.h"
#include "lib/matrix/row_source.h"
#include "lib/matrix/vector_kernels.h"
#include "tests/support/products.h"

namespace firstk::test {
namespace {

struct Computed {
  Block product;
  int slices = 0;
};

Computed compute(const Block& a, const Block& b) {
  const auto computation = start_product(a, b);
  int slices = 1;
  while (computation->advance() < 1) ++slices;
  return {computation->result(), slices};
}

TEST(Product, MatchesTheReferenceForEveryKindOfBlock) {
  Random random{1};
  for (int trial = 0; trial < 300; ++trial) {
    const auto element = static_cast<Element>(random.below(3));
    const std::size_t inner = random.below(20);
    const Block a = random_block({random.below(20), inner, element, random.below(2) == 0}, random);
    const Block b = random_block({inner, random.below(5), element, random.below(2) == 0}, random);
    const Block c = compute(a, b).product;
    ASSERT_TRUE(ReferenceProduct(a, b).matches(c)) << "trial " << trial;
    ASSERT_EQ(c.sparse, a.sparse && b.sparse);
  }
}

TEST(Product, IsSlicedInAllThreeDirections) {
  // With entries u_i v_k and w_k z_j, the product has entries u_i (v·w) z_j.
  const auto small = [](std::size_t index) { return static_cast<double>(index % 7) - 2; };
  const Block a = make_block({600, 300}, [&](auto i, auto k) { return small(i) * small(k); });
  const Block b = make_block({300, 4100}, [&](auto k, auto j) { return small(k + 1) * small(j); });
  double inner = 0;
  for (std::size_t k = 0; k < a.cols; ++k) inner += small(k) * small(k + 1);

  const auto [c, slices] = compute(a, b);
  EXPECT_EQ(slices, 8);
  const double* values = c.values.as<double>().data();
  std::size_t wrong = 0;
  for (std::size_t e = 0; e < a.rows * b.cols; ++e) {
    wrong += values[e] == small(e / b.cols) * inner * small(e % b.cols) ? 0 : 1;
  }
  EXPECT_EQ(wrong, 0);
}

TEST(Product, KeepsFloat32AccurateOverAMillionEqualTerms) {
  const auto tenth = [](auto, auto) { return 0.1; };
  const Block a = make_block({2, 1'000'000, Element::float32}, tenth);
  for (const std::size_t cols : {1, 2}) {
    const Block b = make_block({a.cols, cols, Element::float32}, tenth);
    EXPECT_TRUE(ReferenceProduct(a, b).matches(compute(a, b).product)) << cols;
  }
}

TEST(Norm, NeitherOverflowsNorUnderflows) {
  for (const double scale : {1e-300, 1.0, 1e300}) {
    EXPECT_DOUBLE_EQ(norm(std::vector{3 * scale, -4 * scale}), 5 * scale);
  }
}

TEST(RowSource, ReadsAnyRowsOfATranspose) {
  const auto entry = [](std::size_t i, std::size_t j) {
    return static_cast<double>(i * j % 5 * (i + 1));
  };
  for (const bool sparse : {false, true}) {
    const Source source = source_of(make_block({70, 130, Element::float32, sparse}, entry));
    const Block expected = make_block({100, 70}, [&](auto i, auto j) { return entry(j, i + 9); });
    EXPECT_EQ(entries_of(source->transposed()->read({9, 109})), entries_of(expected));
    EXPECT_EQ(entries_of(converted(source, Element::float64, false)->transposed()->read({9, 109})),
              entries_of(expected));
  }
}

TEST(RowSource, SharesRowsThatNeedNoChange) {
  const Block block = dense_block(3, 2, std::vector<double>{1, 2, 3, 4, 5, 6});
  EXPECT_EQ(source_of(block)->read({1, 3}).values.data(), block.values.data() + 16);
}

}  // namespace
}  // namespace firstk::test
