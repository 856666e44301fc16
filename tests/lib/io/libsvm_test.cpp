#include <fmt/format.h>

#include <cmath>

#include "lib/base/random.h"
#include "lib/io/common/input_file.h"
#include "tests/lib/io/data_files.h"

namespace firstk::test {
namespace {

using Libsvm = DataFiles;

TEST_F(Libsvm, EverySpellingGivesTheSameRows) {
  for (const char* text : {
           "1 1:0.5 3:2\n-1\n1 2:-4\n",
           "+1 1:.5 3:+2 \r\n-1 \r\n1.0 2:-4",
           "1 1:0.5 3:2\r-1\r1 2:-4\r",
           "\xEF\xBB\xBF+1\t1:5D-1\t3:2e0\n\n  -1\n1   2:-4\n\n",
           "# a, b; 9:9\n1 qid:1 1:0.5 3:2 # 7:1\n-1 qid:1\n#\n1 qid:2 2:-4#x\n",
           "1 3:2 2:0 1:0.5\n-1 3:0\n1 02:-4\n",
           "1 0:0.5 2:2\n-1\n1 1:-4\n",
       }) {
    SCOPED_TRACE(text);
    const LabelledData data = read(text);
    EXPECT_EQ(data.features->shape(), (Shape{3, 3, Element::float64, true}));
    EXPECT_EQ(data.features->entries(), 3);
    EXPECT_EQ(features_of(data), (Values{0.5, 0, 2, 0, 0, 0, 0, -4, 0}));
    EXPECT_EQ(data.labels.values, (Values{1, -1, 1}));
    EXPECT_EQ(data.layout.format, "libsvm");
    EXPECT_EQ(data.warnings, Names{});
  }
}

TEST_F(Libsvm, LabelsKeepTheirFirstSpelling) {
  using Spellings = std::map<double, std::string>;
  const Labels numbers = read("+1 1:1\n-0 1:1\n1.0 1:1\n0 1:1\n").labels;
  EXPECT_FALSE(numbers.text);
  EXPECT_EQ(numbers.spellings, (Spellings{{0, "-0"}, {1, "+1"}}));
  const Labels texts = read("spam 1:1\nham 1:1\nspam 1:1\n").labels;
  EXPECT_TRUE(texts.text);
  EXPECT_EQ(texts.values, (Values{1, 0, 1}));
  EXPECT_EQ(texts.spellings, (Spellings{{0, "ham"}, {1, "spam"}}));
}

TEST_F(Libsvm, TooManyNumbersAreNoClasses) {
  std::string text;
  for (std::size_t i = 0; i < Labels::most_classes; ++i) text += fmt::format("{} 1:1\n", i);
  EXPECT_EQ(read(text).labels.spellings.size(), Labels::most_classes);
  EXPECT_TRUE(read(text + "-1 1:1\n").labels.spellings.empty());
}

TEST_F(Libsvm, NamesEachFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1 2:1 1:1 2:0", "line 3: index 2 is repeated"},
      {"1 2:nan", "line 3, feature 2: the value 'nan' is missing or NaN"},
      {"1 2:", "line 3, feature 2: the value '' is missing"},
      {"1 2:1e999", "line 3, feature 2: the value '1e999' is infinite"},
      {"1 2:1,5", "'1,5' is not a number"},
      {"1 2:1:3", "'1:3' is not a number"},
      {"1 2:7.25-120", "is not a number"},
      {"1 2", "line 3: '2' is not of the form index:value"},
      {"1 -2:1", "not of the form"},
      {"1 1.5:1", "not of the form"},
      {"1 2000000000:1", "line 3: the index '2000000000' is above the limit"},
      {"1 18446744073709551617:1", "above the limit"},
      {"2:1", "line 3: the row has no label"},
      {"1,2 2:1", "line 3: '1,2' is a list of labels"},
      {"nan 2:1", "line 3: the label 'nan' is missing or NaN"},
      {"inf 2:1", "line 3: the label 'inf' is infinite"},
      {"1..5 2:1", "line 3: the label '1..5' is not a number"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_TRUE(refuses("0.5 1:1\r\n1 1:2\r" + line, {folder.path("train"), message}));
  }
  EXPECT_TRUE(refuses("1:1\n2:1\n", {"no labels", "--labels"}));
  EXPECT_TRUE(refuses("1 qid:1\n0 qid:1\n", {"no features"}));
}

TEST_F(Libsvm, TakesMillionsOfFeatures) {
  EXPECT_EQ(read("1 1:1\n0 50000000:1\n").features->shape().cols, 50'000'000);
}

TEST_F(Libsvm, FilesForPredictionTakeTheModelsWidthAndBase) {
  const LabelledData one_based = read("1 1:1 3:1\n");
  EXPECT_EQ(features_of(read_like(one_based, "1 1:5\n")), (Values{5, 0, 0}));
  EXPECT_EQ(features_of(read_like(one_based, "1\n")), (Values{0, 0, 0}));
  const LabelledData wide = read_like(one_based, "1 2000000000:1 3:5 4:6\n");
  EXPECT_EQ(features_of(wide), (Values{0, 0, 5}));
  EXPECT_TRUE(mentions(wide.warnings, {"above index 3", "left out: 2"}));
  EXPECT_TRUE(refuses_like(one_based, "1 1:1\n1 0:1\n", {"line 2: index 0"}));

  const LabelledData zero_based = read("1 0:1 2:1\n");
  EXPECT_EQ(zero_based.layout.index_base, 0);
  EXPECT_EQ(features_of(read_like(zero_based, "1 1:5 3:1\n")), (Values{0, 5, 0}));
}

TEST_F(Libsvm, FilesForPredictionMayLackLabels) {
  const LabelledData trained = read("1 1:1 2:1\n");
  const LabelledData data = read_like(trained, "2:5\n\n 1:3 2:4\n");
  EXPECT_EQ(features_of(data), (Values{0, 5, 3, 4}));
  EXPECT_TRUE(data.labels.values.empty());
  EXPECT_TRUE(mentions(data.warnings, {"blank lines"}));
  EXPECT_TRUE(refuses_like(trained, "2:5\n1 1:3\n", {"line 2: the row has a label"}));
}

TEST_F(Libsvm, ALargeFileRoundTripsOnAnyNumberOfCores) {
  Random random{1};
  SparseRows<double> rows;
  Values labels;
  std::string text;
  while (text.size() < 3'500'000) {
    text += fmt::format("{}", labels.emplace_back(random.gaussian()));
    for (std::size_t column = 1 + random.below(99); column < 1000; column += 1 + random.below(99)) {
      const double value =
          random.below(50) == 0 ? 0 : random.gaussian() * std::exp(20 * random.gaussian());
      text += fmt::format(" {}:{}", column, value);
      if (value != 0) rows.add(column, value);
    }
    rows.end_row();
    text += random.below(100) == 0 ? " # 1:1\r\n\n" : "\n";
  }
  // Only the last line shows that the indices start at 0.
  text += fmt::format("{} 0:1 999:0\n", labels.emplace_back(1));
  rows.add(0, 1);
  rows.end_row();
  const Block expected = std::move(rows).finish(1000);

  on_all_cores_and_on_one([&] {
    const LabelledData data = read(text);
    const Block block = data.features->read_all();
    EXPECT_EQ(Shape(block), Shape(expected));
    for (const auto part : {&Block::values, &Block::columns, &Block::offsets}) {
      EXPECT_TRUE(as_text(block.*part) == as_text(expected.*part));
    }
    EXPECT_TRUE(data.labels.values == labels);
  });
}

TEST_F(Libsvm, ReportsTheFirstErrorOnAnyNumberOfCores) {
  // The first fault is late in its chunk, and the later chunks fail at once.
  std::string text;
  for (int line = 1; line < 300'000; ++line) text += line < 100'000 ? "1 1:1 2:2\n" : "1 1:1 1:2\n";
  on_all_cores_and_on_one([&] { EXPECT_TRUE(refuses(text, {"line 100000: index 1"})); });
}

}  // namespace
}  // namespace firstk::test
