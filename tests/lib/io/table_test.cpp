#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/base/random.h"
#include "tests/lib/io/data_files.h"

namespace firstk::test {
namespace {

class Table : public DataFiles {
 public:
  void expect_usual_rows(std::string_view text, const Names& names) {
    SCOPED_TRACE(text);
    const LabelledData data = read(text);
    EXPECT_EQ(data.features->shape(), (Shape{2, 2, Element::float64, false}));
    EXPECT_EQ(features_of(data), (Values{1.5, 2, -3, 0.25}));
    EXPECT_EQ(data.labels.values, (Values{0, 1}));
    EXPECT_EQ(data.layout.column_names, names);
    EXPECT_EQ(data.warnings, Names{});
  }
};

TEST_F(Table, EveryDialectGivesTheSameRows) {
  const std::vector<std::pair<std::string, std::string>> dialects{
      {"a,b,y\n", "1.5,2,0\n-3,0.25,1\n"},
      {"a,b,y\r\n", "1.5,2,0\r\n-3,0.25,1"},
      {"a,b,y\r", "1.5,2,0\r-3,0.25,1\r"},
      {"\na,b,y\r\r\n", "\n1.5,2,0\n,,\n \t\n-3,0.25,1\n\n"},
      {"a, b , y\n", " 1.5 , 2,\t0\n-3, 0.25, 1 \n"},
      {"a,b,y,\n", "1.5,2,0,\n-3,0.25,1,\n"},
      {"a,b,y\n", "1.5,2,0,,\n-3,0.25,1\n"},
      {"a,b,y,\n", "1.5,2,0\n-3,0.25,1\n"},
      {"\"a\",\"b\",\"y\"\n", "\"1.5\",\"2\",\"0\"\n\"-3\", \"0.25\" ,\"1\"\n"},
      {"a,b,y\n", "15D-1,+2,0\n-3.,2.5E-01,1\n"},
      {"a,b,y\n", "\"1,5\",2,0\n-3,\"0,25\",1\n"},
      {"a;b;y\n", "1.5;2;0\n-3;0.25;1\n"},
      {"a;b;y\n", "1,5;2;0\n-3;0,25;1\n"},
      {"a;b;y\n", "1,500;2,000;0,000\n-3,000;0,250;1,000\n"},
      {"a\tb\ty\n", "1.5\t2\t0\n-3\t0.25\t1\n"},
      {"a\tb\ty\t\n", "1,5\t2\t0\t\n-3\t0,25\t1\t\n"},
      {"a|b|y\n", "1.5|2|0\n-3|0.25|1\n"},
      {"   a     b  y\n", " 1.5     2  0 \n  -3  0.25\t1\n"},
      {"a b y\n", "1,5 2,0 0\n-3,0 0,25 1\n"},
      {"# a b y\n", "1.5 2 0\n# a remark\n-3 0.25 1\n"},
      {"# Saved on 1 May\n# a,b,y\n", "1.5,2,0\n-3,0.25,1\n"},
      {"Results, of 2020\nSecond title\n\na,b,y\n", "1.5,2,0\n-3,0.25,1\n"},
      {"Results;;\nby;me;\n;;\na;b;y\n", "1,5;2;0\n-3;0,25;1\n"},
      {"My own results\na b y\n", "1.5 2 0\n-3 0.25 1\n"},
      {"Results, 2020, draft two\na b y\n", "1.5 2 0\n-3 0.25 1\n"},
  };
  for (const auto& [header, rows] : dialects) {
    for (const std::string mark : {"", "\xEF\xBB\xBF"}) {
      const std::string top = mark + header;
      expect_usual_rows(top + rows, {"a", "b", "y"});
      expect_usual_rows(mark + rows, {});
    }
  }
}

TEST_F(Table, NamesMayHoldAnything) {
  expect_usual_rows("\"a,\"\"1\"\"\",\"b\nc\",gro\u0308\u00DFe\n1.5,2,0\n-3,0.25,1\n",
                    {"a,\"1\"", "b\nc",
                     "gr\xC3\xB6\xC3\x9F"
                     "e"});
  expect_usual_rows("a, in m\tb; in s\t\xC3\xB6\n1.5\t2\t0\n-3\t0.25\t1\n",
                    {"a, in m", "b; in s", "\xC3\xB6"});
  expect_usual_rows("PAR1,2nd,y\n1.5,2,0\n-3,0.25,1\n", {"PAR1", "2nd", "y"});
}

TEST_F(Table, TextDoesNotDecideTheSeparator) {
  for (const char* text :
       {"1,5;a;2,5\n3,5;b;4,5\n", "1.5\tFlat 5\t2.5\n3.5\tFlat 6\t4.5\n",
        "1.5,a;b,2.5\n3.5,c;d,4.5\n", "1.5,2020-01-01 12:30,2.5\n3.5,2020-01-02 12:30,4.5\n",
        "1.5 12:30 2.5\n3.5 12:45 4.5\n", "1.5 \"a b\" 2.5\n3.5 c 4.5\n",
        "1.5,5\" disk,2.5\n3.5,3\" disk,4.5\n"}) {
    SCOPED_TRACE(text);
    const LabelledData data = read(text, {.ignore = {"2"}});
    EXPECT_EQ(features_of(data), (Values{1.5, 3.5}));
    EXPECT_EQ(data.labels.values, (Values{2.5, 4.5}));
  }
}

TEST_F(Table, FindsADecimalCommaFarDown) {
  std::string text;
  for (int row = 0; row < 2000; ++row) text += "7;1\n";
  EXPECT_EQ(features_of(read(text + "2,5;0\n")).back(), 2.5);
}

TEST_F(Table, SaysWhatItDetected) {
  EXPECT_TRUE(
      mentions(read("Title\na;y\n1,5;2\n").guesses,
               {"line 1: a title", "semicolons", "a header", "decimal comma", "column 2 (y)"}));
}

TEST_F(Table, WarnsOfADoubtfulFirstLine) {
  const auto expect = [&](std::string_view text, std::size_t rows, std::string_view warning) {
    const LabelledData data = read(text);
    EXPECT_EQ(data.features->shape().rows, rows) << text;
    EXPECT_TRUE(mentions(data.warnings, {"line 1", warning})) << text;
  };
  expect("2,no,yes,maybe\n1,2,0\n3,4,1\n", 2, "skipped as a title");
  expect("Title,,\n1,2,0\n3,4,1\n", 2, "skipped as a title");
  expect("2019,2020,y\n1,2,0\n3,4,1\n", 2, "read as the header");
  expect("0,1,2\n1.5,2.5,0\n3,4,1\n", 2, "read as the header");
  expect("0,1,2\n3,4,5\n", 2, "read as data");
}

TEST_F(Table, TextLabelsAreRankedByTheirBytes) {
  const LabelledData data = read("1,b\n2,\"a \"\"x\"\"\"\n3,\"b\"\n4,B\n5,None\n");
  EXPECT_TRUE(data.labels.text);
  EXPECT_EQ(data.labels.values, (Values{3, 2, 3, 0, 1}));
  EXPECT_EQ(data.labels.spellings.at(2), "a \"x\"");
  EXPECT_TRUE(mentions(read("x,y\n5,1\n2,2\n3,more\n").warnings, {"line 4", "read as text"}));

  EXPECT_TRUE(mentions(read("5,yes\n2,no\n3,Yes.\n").warnings, {"'Yes.' and 'yes'"}));

  std::string prices = "x,y\n";
  for (int row = 0; row < 60; ++row) prices += fmt::format("7,${}\n", row);
  EXPECT_TRUE(mentions(read(prices).warnings, {"'$0'", "60 classes"}));
}

TEST_F(Table, NamesEachFault) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"1,,0", "line 4, column 2 (b): a value is missing; leave out such rows with --drop-missing"},
      {"1,NaN,0", "line 4, column 2 (b): 'NaN' is a missing value"},
      {"1,2,?", "line 4, column 3 (y): '?' is a missing value"},
      {"-inf,2,0", "line 4, column 1 (a): '-inf' is infinite"},
      {"1,1e999,0", "'1e999' is infinite"},
      {"1,2,inf", "line 4, column 3 (y): the label 'inf' is infinite"},
      {"7.25-120,2,0",
       "'7.25-120' is not a number; correct it, or give --categorical a, or leave the column out "
       "with --ignore a"},
      {"1 2,2,0", "'1 2' is not a number"},
      {"0x10,2,0", "'0x10' is not a number"},
      {"#DIV/0!,2,0", "'#DIV/0!' is not a number"},
      {"\"1,234\",2,0", "thousands separator"},
      {"1,2,\"1,234\"", "thousands separator"},
      {"1,2,O.5", "line 4, column 3 (y): the label 'O.5' is not a number"},
      {"a,b,y", "line 4, column 1 (a): 'a' is not a number"},
      {"1,2", "line 4: the row has 2 fields, but the table has 3 columns"},
      {"1,2,0,4", "line 4: the row has 4 fields"},
      {"1,2,\"cat", "line 4, column 3 (y): '\"cat' has a quote"},
  };
  for (const auto& [line, message] : cases) {
    EXPECT_TRUE(refuses("a,b,y\n1.5,2,0.5\n3,4,1\n" + line, {folder.path("train"), message}));
  }
  EXPECT_TRUE(refuses("1,5;2;0\n3,5;4.5;1\n", {"line 2, column 2", "decimal comma"}));
  EXPECT_TRUE(refuses("a,t,y\n1,x,0\n2,7,1\n", {"line 2, column 2 (t)", "--categorical t"}));
  EXPECT_TRUE(refuses("a,b,y\n", {"no rows"}));
  EXPECT_TRUE(refuses("\n,,\n# nothing\n", {"no rows"}));
  EXPECT_TRUE(refuses("1\n2\n", {"no column is left"}));
}

TEST_F(Table, ABrokenFirstLineIsNoTitleOrHeader) {
  EXPECT_TRUE(refuses("1,2\n3,4,1\n5,6,0\n", {"line 1", "2 fields"}));
  EXPECT_TRUE(refuses("1,cat\n3,4,cat\n5,6,dog\n", {"line 1", "2 fields"}));
  EXPECT_TRUE(refuses("a,y\n1,5,0\n2,5,1\n", {"line 1", "2 fields"}));
  EXPECT_TRUE(refuses("1,2x,0\n3,4,1\n", {"line 1, column 2", "not a number"}));
  EXPECT_TRUE(refuses("1,NA,0\n3,4,1\n", {"line 1, column 2", "missing"}));
  EXPECT_TRUE(refuses("NA,cat\n3,dog\n", {"line 1, column 1", "missing"}));
}

TEST_F(Table, ALargeFileRoundTripsOnAnyNumberOfCores) {
  Random random{2};
  Values features;
  Values labels;
  std::string text = "a;note;b;y\r\n";
  std::size_t lines = 1;
  while (text.size() < 3'500'000) {
    const double a = random.gaussian() * std::exp(20 * random.gaussian());
    const double b = random.gaussian();
    const auto label = static_cast<double>(random.below(3));
    // Most line ends are inside quotes, and followed by what looks like a row.
    std::string note = "\"\"\"";
    for (std::size_t left = random.below(20); left > 0; --left, ++lines) note += "\n1;2;3;4";
    const bool complete = random.below(100) != 0;
    text += fmt::format("{};{}\";{};{}\r\n", a, note, complete ? fmt::format("{}", b) : "", label);
    ++lines;
    if (!complete) continue;
    features.insert(features.end(), {a, b});
    labels.push_back(label);
  }
  std::ranges::replace(text, '.', ',');

  const ReadOptions options{.ignore = {"note"}, .drop_missing = true};
  on_all_cores_and_on_one([&] {
    const LabelledData data = read(text, options);
    EXPECT_TRUE(features_of(data) == features);
    EXPECT_TRUE(data.labels.values == labels);
    EXPECT_TRUE(refuses(text + "1;;x;1\n", {fmt::format("line {}, column 3", lines + 1)}, options));
  });
}

TEST_F(Table, DamageGivesAnInputErrorOrWellFormedData) {
  const Names samples{"Title\n\"a\",b,y\n1.5,2,x\n\"-3\",,y\n", "# a b\n1 2\n3 4\n",
                      "1,5;2\n3;4,5\n", "1 qid:1 1:2 3:4 # c\n0 2:1\n"};
  const std::string_view letters = "\",;\t \n\r#:.-01e";
  const LabelledData trained = read("a,b,y\n1,2,0\n");
  Random random{3};
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text = samples[random.below(samples.size())];
    for (std::size_t left = 1 + random.below(4); left > 0; --left) {
      text.replace(random.below(text.size() + 1), random.below(4), random.below(3),
                   letters[random.below(letters.size())]);
    }
    try {
      const LabelledData data = trial % 2 == 0 ? read(text) : read_like(trained, text);
      const Block block = data.features->read_all();
      EXPECT_TRUE(block.well_formed()) << text;
      EXPECT_TRUE(data.labels.values.empty() || data.labels.values.size() == block.rows) << text;
    } catch (const InputError& error) {
      EXPECT_EQ(std::string_view(error.what()).find('\n'), std::string_view::npos) << text;
    }
  }
}

}  // namespace
}  // namespace firstk::test
