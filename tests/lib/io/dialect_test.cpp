#include <fmt/format.h>

#include <algorithm>

#include "lib/base/random.h"
#include "tests/lib/io/data_files.h"
#include "tests/support/packing.h"

namespace firstk::test {
namespace {

class Overrides : public DataFiles {};

TEST_F(Overrides, SetTheSeparatorAndTheDecimalMark) {
  EXPECT_EQ(features_of(read("1:2:0\n3:4:1\n", {.format = "table", .separator = ":"})),
            (Values{1, 2, 3, 4}));
  EXPECT_TRUE(refuses("1,234\t0\n2,500\t1\n", {"--decimal"}));
  EXPECT_EQ(features_of(read("1,234\t0\n2,500\t1\n", {.decimal = "comma"})), (Values{1.234, 2.5}));
  EXPECT_EQ(
      values_of(
          open_matrix(folder.write("b", "1,5\n2,25\n"), {.decimal = "comma"}).load()->read_all()),
      (Values{1.5, 2.25}));
  EXPECT_TRUE(refuses("1,5;0\n2,5;1\n", {"line 1", "decimal point"}, {.decimal = "point"}));
  EXPECT_TRUE(refuses("1,2\n", {"--separator is 'ab'"}, {.separator = "ab"}));
}

TEST_F(Overrides, SetTheHeaderAndTheTitles) {
  const LabelledData years = read("2023,2024,2025\n5,6,1\n", {.header = true});
  EXPECT_EQ(years.layout.column_names, (Names{"2023", "2024", "2025"}));
  EXPECT_EQ(features_of(years), (Values{5, 6}));
  EXPECT_EQ(features_of(read("0,1,2\n0.5,1.5,1\n", {.header = false})), (Values{0, 1, 0.5, 1.5}));
  EXPECT_TRUE(refuses("a,y\n1,2\n", {"line 1", "'a'"}, {.header = false}));
  EXPECT_EQ(features_of(read("569,30\n\n7,1\n8,0\n", {.skip_lines = 2})), (Values{7, 8}));
  EXPECT_TRUE(refuses("Title\n7,1\n8,0\n", {"line 1"}, {.skip_lines = 0}));
  EXPECT_TRUE(refuses("7,1\n", {"no rows"}, {.skip_lines = 5}));
}

TEST_F(Overrides, SetTheIndexBase) {
  const LabelledData data = read("1 1:5\n0 2:6\n", {.index_base = 0});
  EXPECT_EQ(features_of(data), (Values{0, 5, 0, 0, 0, 6}));
  EXPECT_EQ(features_of(read_like(data, "1 1:5\n", {.index_base = 1})), (Values{5, 0, 0}));
  EXPECT_TRUE(refuses("1 1:5\n0 0:6\n", {"line 2", "index 0"}, {.index_base = 1}));
}

TEST_F(Overrides, ThatAFileWouldIgnoreAreErrors) {
  EXPECT_TRUE(refuses("1 1:5\n", {"--header applies only to tables"}, {.header = true}));
  EXPECT_TRUE(refuses("1,5\n", {"--index-base applies only to LIBSVM"}, {.index_base = 0}));
  EXPECT_TRUE(refuses("1,5\n", {"--format is 'csv'"}, {.format = "csv"}));
}

TEST_F(Overrides, AreNotNeededToLearnWhatIsWrong) {
  EXPECT_TRUE(refuses("a;y\n1.234,5;0\n2.345,5;1\n", {"line 2", "thousands"}));
  EXPECT_TRUE(refuses("a,y\n1,0\n\u22122,1\n", {"line 3", "'\u22122'"}));
  EXPECT_TRUE(mentions(read("0,1\n0.5,1.5\n2.5,3.5\n").warnings, {"--header yes"}));
  EXPECT_TRUE(refuses("a,y\n1,\x1B[31mtea\n", {"line 2", "control character"}));
  std::string text = "a,y\n1,cofee\n";
  for (int row = 0; row < 10; ++row) text += "2,coffee\n3,tea\n";
  EXPECT_TRUE(mentions(read(text).warnings, {"line 2", "no other row"}));
}

class TextFactor : public DataFiles {};

TEST_F(TextFactor, IsEveryColumnOfATableOrTheFeaturesOfLibsvm) {
  EXPECT_EQ(values_of(load_matrix(folder.write("a", "p;q\n1;2,5\n3;4\n"))), (Values{1, 2.5, 3, 4}));
  const MatrixFile libsvm = open_matrix(folder.write("a", "1 2:7\n-1 1:3\n"));
  EXPECT_EQ(values_of(libsvm.load()->read_all()), (Values{0, 7, 3, 0}));
  EXPECT_TRUE(mentions(libsvm.warnings, {"not the labels"}));
  const std::string indexed = folder.write("a", ",0,1\n0,1.5,2.5\n1,3.5,4.5\n");
  EXPECT_TRUE(fails_with<InputError>([&] { open_matrix(indexed); }, {"row index", "--ignore-a"}));
  EXPECT_EQ(open_matrix(indexed, {.ignore = {"01"}}).shape, (Shape{2, 2}));
}

// One table, as different programs would save it.
std::string spell(const Values& values, std::size_t width, Random& random) {
  const std::string separator = Names{",", ";", "\t", "  ", "|", ", "}.at(random.below(6));
  const std::string line_end = Names{"\n", "\r\n", "\r"}.at(random.below(3));
  const bool decimal_comma = separator == ";" && random.below(2) == 0;
  const std::string quote = random.below(4) == 0 ? "\"" : "";
  const std::string row_end = (random.below(4) == 0 ? separator : "") + line_end;
  std::string text = random.below(3) == 0 ? "\xEF\xBB\xBF" : "";
  if (random.below(2) == 0) {
    if (random.below(2) == 0) text += "Measurements" + line_end;
    for (std::size_t j = 0; j < width; ++j)
      text += fmt::format("{0}x{1}{0}{2}", quote, j, j + 1 < width ? separator : row_end);
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::string number = fmt::format("{}", values[i]);
    if (decimal_comma) std::ranges::replace(number, '.', ',');
    if (random.below(2) == 0) std::ranges::replace(number, 'e', 'D');
    const bool last = (i + 1) % width == 0;
    text += fmt::format("{0}{1}{0}{2}{3}", quote, number, last ? row_end : separator,
                        last && random.below(9) == 0 ? line_end : "");
  }
  return random.below(4) == 0 ? compressed("gzip", text) : text;
}

TEST_F(TextFactor, HasTheSameValuesInAnyDialect) {
  for (std::uint64_t seed = 0; seed < 400 && !HasFailure(); ++seed) {
    Random random{seed};
    const std::size_t width = 2 + random.below(5);
    Values values(width * (2 + random.below(6)));
    for (double& value : values) value = random.gaussian() * std::exp(12 * random.gaussian());
    const std::string text = spell(values, width, random);
    const Block matrix = load_matrix(folder.write("a", text));
    EXPECT_EQ(matrix.cols, width) << text;
    EXPECT_EQ(values_of(matrix), values) << text;
  }
}

TEST_F(TextFactor, LibsvmHasTheSameValuesInAnyOrder) {
  for (std::uint64_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    Random random{seed};
    const std::size_t width = 1 + random.below(9);
    const std::size_t base = random.below(2);
    Values values(width * (1 + random.below(6)));
    std::string text;
    for (std::size_t first = 0; first < values.size(); first += width) {
      text += random.below(2) == 0 ? "+1 qid:3" : "-1";
      for (const std::size_t j : random.permutation(width)) {
        if (first > 0 && random.below(2) == 0) continue;
        text += fmt::format(" {}:{}", j + base, values[first + j] = random.gaussian());
      }
      text += random.below(2) == 0 ? " # 1:9\r\n" : "\n";
    }
    EXPECT_EQ(features_of(read(text)), values) << text;
  }
}

}  // namespace
}  // namespace firstk::test
