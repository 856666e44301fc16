#include <gtest/gtest.h>

#include "firstk/error.h"
#include "tests/lib/io/values.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

using Values = std::vector<double>;

class Mtx : public testing::Test {
 protected:
  Block load(const std::string& text) {
    Block block = load_matrix(folder.write("a.mtx", "%%MatrixMarket matrix " + text));
    EXPECT_TRUE(block.well_formed());
    return block;
  }

  TempFolder folder;
};

TEST_F(Mtx, SortsAndSumsEntriesAndDropsZeros) {
  const Block block =
      load("coordinate real general\n3 3 7\n3 3 1\n1 3 2\n1 1 3\n1 3 4\n2 2 0\n3 1 5\n3 1 -5\n");
  EXPECT_TRUE(block.sparse);
  EXPECT_EQ(block.entries(), 3);
  EXPECT_EQ(values_of(block), (Values{3, 0, 6, 0, 0, 0, 0, 0, 1}));
}

TEST_F(Mtx, ExpandsSymmetry) {
  EXPECT_EQ(values_of(load("coordinate pattern symmetric\n2 2 2\n1 1\n2 1")), (Values{1, 1, 1, 0}));
  EXPECT_EQ(values_of(load("coordinate real skew-symmetric\n2 2 2\n1 1 0\n1 2 3")),
            (Values{0, 3, -3, 0}));
  EXPECT_EQ(values_of(load("coordinate real symmetric\n3 3 3\n2 1 5\n1 3 7\n1 2 0")),
            (Values{0, 5, 7, 5, 0, 0, 7, 0, 0}));
  EXPECT_EQ(values_of(load("array real symmetric\n2 2\n1\n2\n3")), (Values{1, 2, 2, 3}));
  EXPECT_EQ(values_of(load("array integer skew-symmetric\n3 3\n1\n2\n3")),
            (Values{0, -1, -2, 1, 0, -3, 2, 3, 0}));
}

TEST_F(Mtx, KeepsIntegersExact) {
  const Block block = load("array integer general\n2 2\n+9007199254740993\n2\n3\n-4\n");
  EXPECT_EQ(Shape(block), (Shape{2, 2, Element::int64, false}));
  EXPECT_EQ(values_of<std::int64_t>(block),
            (std::vector<std::int64_t>{9007199254740993, 3, 2, -4}));
}

TEST_F(Mtx, ToleratesLooseLayout) {
  const std::string text =
      "\xEF\xBB\xBF%%matrixmarket  MATRIX Coordinate Double GENERAL\r\n% note\r\n\r\n 1 4\t4 \r\n"
      "+1 1 +2.5D+02\r\n\r\n  % note\r\n1 2 -.5d0\r\n1 3 1e-999\r\n1 4 7.\r\n% end";
  EXPECT_EQ(values_of(load_matrix(folder.write("a", text))), (Values{250, -0.5, 0, 7}));
}

TEST_F(Mtx, OpeningReadsOnlyTheHeader) {
  const MatrixFile file = open_matrix(
      folder.write("a", "%%MatrixMarket matrix coordinate pattern general\n2 3 1\nx y"));
  EXPECT_EQ(file.shape, (Shape{2, 3, Element::float64, true}));
  EXPECT_TRUE(fails_with<InputError>(file.load, {"line 3"}));
}

TEST_F(Mtx, ErrorsNameTheLineAndTheCause) {
  const std::string real = "coordinate real general\n";
  const std::string integer = "coordinate integer general\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"coordinate complex general\n1 1 0", "1: complex"},
      {"coordinate real Hermitian\n1 1 0", "1: hermitian"},
      {"coordinate real\n1 1 0", "1: the banner names no symmetry"},
      {"sparse real general\n1 1 0", "1: unknown format 'sparse'"},
      {"array real general 1 1", "1: unexpected '1'"},
      {"array pattern general\n1 1", "1: an array cannot be a pattern"},
      {real + "% note\n", "2: the file ends before its size line"},
      {real + "2 2", "2: the size line is incomplete"},
      {real + "2 -2 0", "2: '-2' is not a size"},
      {"array real general\n1 1 1\n1", "2: unexpected '1' after the sizes"},
      {real + "2147483648 1 0", "2: the dimension 2147483648 is above the limit"},
      {"array real symmetric\n2 3", "2: the 2 x 3 matrix is not square"},
      {real + "9 9 1000000000000\n1 1 1", "2: 1000000000000 entries cannot fit"},
      {"array real general\n1000000 1000000\n1", "2: 1000000000000 entries cannot fit"},
      {real + "2 2 2\n1 1 1\n", "3: the file ends after 1 of 2 entries"},
      {real + "2 2 1\n1 1 1\n\n2 2 1", "5: more entries than the 1"},
      {real + "2 3 1\n3 1 1", "3: row 3 is outside the 2 x 3 matrix"},
      {real + "2 3 1\n1 0 1", "3: column 0 is outside the 2 x 3 matrix; count from 1"},
      {real + "2 2 1\n1.5 1 1", "3: '1.5' is not a row number"},
      {real + "2 2 1\n1 1", "3: the entry has no value"},
      {real + "2 2 1\n1 1 1 0", "3: unexpected '0' after the entry"},
      {real + "2 2 1\n1 1 1,5", "3: '1,5' is not a number"},
      {real + "2 2 1\n1 1 +-1", "3: '+-1' is not a number"},
      {real + "2 2 1\n1 1 7.25-120", "3: '7.25-120' is not a number"},
      {real + "2 2 1\n1 1 1\x1B", "3: '1?' is not a number"},
      {real + "2 2 1\n1 1 nan", "3: 'nan' is NaN"},
      {real + "2 2 1\n1 1 -Inf", "3: '-Inf' is infinite"},
      {real + "2 2 1\n1 1 1e999", "3: '1e999' is infinite"},
      {integer + "2 2 1\n1 1 1.5", "3: '1.5' is not an integer"},
      {integer + "2 2 1\n1 1 9223372036854775808", "3: '9223372036854775808' is not an integer"},
      {"coordinate real symmetric\n2 2 4\n1 1 4\n2 1 1.5\n1 2 1.5\n2 2 3", "4: both triangles"},
      {"coordinate real skew-symmetric\n2 2 2\n1 2 3\n2 1 -3", "4: both triangles"},
      {"coordinate pattern symmetric\n3 3 3\n1 3\n2 1\n3 1", "5: both triangles"},
      {"coordinate real skew-symmetric\n2 2 1\n1 1 1", "3: a skew-symmetric matrix has only zeros"},
      {"array integer skew-symmetric\n2 2\n-9223372036854775808", "3: the negative of this value"},
  };
  for (const auto& bad : cases) {
    EXPECT_TRUE(fails_with<InputError>([&] { load(bad.first); },
                                       {folder.path("a.mtx") + ", line " + bad.second, "; "}))
        << bad.first;
  }
  for (const std::string& text : {real + "2 2 2\n1 2 1e308\n1 2 1e308",
                                  integer + "2 2 3\n1 2 9223372036854775807\n1 2 1\n1 1 1"}) {
    EXPECT_TRUE(fails_with<InputError>([&] { load(text); }, {"a.mtx", "sum", "row 1, column 2"}));
  }
}

TEST_F(Mtx, WritesTheShortestDigitsThatReadBack) {
  const auto written = [&](const Block& matrix) {
    OutputFile file(folder.path("a.mtx"));
    write_matrix(file, MatrixFormat::matrix_market, matrix, false);
    file.commit();
    return read_file(file.path());
  };
  EXPECT_EQ(written(dense_block<double>(2, 2, {0.1, 2, 5e-324, -1e300})),
            "%%MatrixMarket matrix array real general\n2 2\n0.1\n5e-324\n2\n-1e+300\n");
  EXPECT_EQ(written(dense_block<float>(1, 1, {0.1F})),
            "%%MatrixMarket matrix array real general\n1 1\n0.10000000149011612\n");
  EXPECT_EQ(written(to_sparse(dense_block<std::int64_t>(1, 2, {0, -7}))),
            "%%MatrixMarket matrix coordinate integer general\n1 2 1\n1 2 -7\n");
}

}  // namespace
}  // namespace firstk::test
