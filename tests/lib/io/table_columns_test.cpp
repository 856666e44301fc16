#include <fmt/format.h>

#include "tests/lib/io/data_files.h"

namespace firstk::test {
namespace {

using Columns = DataFiles;

TEST_F(Columns, OptionsGiveTheRoles) {
  const LabelledData data =
      read("y,a,t,w,b\n1,2,x,0.5,3\n0,4,,2,5\n", {.label = "y", .ignore = {"3"}, .weights = "w"});
  EXPECT_EQ(features_of(data), (Values{2, 3, 4, 5}));
  EXPECT_EQ(data.labels.values, (Values{1, 0}));
  EXPECT_EQ(data.weights, (Values{0.5, 2}));
  EXPECT_EQ(data.layout.format, "table");
  EXPECT_EQ(data.layout.column_roles, (Names{"label", "feature", "ignored", "weight", "feature"}));
}

TEST_F(Columns, ANameWinsOverANumber) {
  const LabelledData data = read("a,1,b\n5,6,7\n", {.label = "1"});
  EXPECT_EQ(data.labels.values, Values{6});
  EXPECT_TRUE(mentions(data.warnings, {"name of column 2", "for column 1 give a"}));
}

TEST_F(Columns, TheLabelIsTheLastColumnThatIsLeft) {
  const LabelledData data = read("a,y,w\n5,6,7\n", {.weights = "w"});
  EXPECT_EQ(data.labels.values, Values{6});
  EXPECT_TRUE(mentions(data.warnings, {"the label is column 2 (y)"}));
}

TEST_F(Columns, RefusesOptionsThatCannotBeFollowed) {
  const std::string text = "a,a,w,y\n1,2,-3,0\n";
  EXPECT_TRUE(refuses(text, {"--label 'z'", "1 to 4", "'w', 'y'"}, {.label = "z"}));
  EXPECT_TRUE(refuses(text, {"--ignore '0'"}, {.ignore = {"0"}}));
  EXPECT_TRUE(refuses(text, {"several columns are named 'a'"}, {.label = "a"}));
  EXPECT_TRUE(refuses(text, {"both name column 4 (y)"}, {.label = "y", .ignore = {"4"}}));
  EXPECT_TRUE(refuses(text, {"--label and --labels"}, {.label = "y", .labels = "y.npy"}));
  EXPECT_TRUE(refuses(text, {"no column and no file"}, {.weights = "v"}));
  EXPECT_TRUE(refuses(text, {"line 2, column 3 (w)", "negative"}, {.weights = "w"}));
  EXPECT_TRUE(refuses(text, {"every weight is 0"}, {.weights = "y"}));
  EXPECT_TRUE(refuses(text, {"no column is left"}, {.ignore = {"1", "2", "3"}}));
  EXPECT_TRUE(refuses("1,cat\n2,cat\n", {"no header"}, {.label = "cat"}));
}

TEST_F(Columns, DropsRowsThatLackAValueThatIsUsed) {
  const ReadOptions options{.ignore = {"t"}, .drop_missing = true};
  const LabelledData data = read("a,t,y\n1,,0\nNA,x,1\n3,x,\n4,x,1\n", options);
  EXPECT_EQ(features_of(data), (Values{1, 4}));
  EXPECT_EQ(data.labels.values, (Values{0, 1}));
  EXPECT_TRUE(mentions(data.warnings, {"2 of 4 rows", "line 3"}));
  EXPECT_TRUE(refuses("a,t,y\n,1,0\n", {"every row lacks a value"}, options));
  EXPECT_TRUE(refuses("a,t,y\ninf,1,0\n", {"infinite"}, options));
}

TEST_F(Columns, NamesARowIndex) {
  for (const char* text : {",a,y\n7,1.5,0\n3,2.5,1\n", "Unnamed: 0,a,y\n0,1.5,0\n1,2.5,1\n",
                           ",0,1\n0,1.5,0\n1,2.5,1\n", "Id,a,y\n1,1.5,0\n2,2.5,1\n",
                           "\"a\" \"y\"\n\"1\" 1.5 0\n\"2\" 2.5 1\n"}) {
    SCOPED_TRACE(text);
    EXPECT_TRUE(refuses(text, {"line 1, column 1", "row index", "--ignore"}));
    EXPECT_EQ(features_of(read(text, {.ignore = {"01"}})), (Values{1.5, 2.5}));
  }
  EXPECT_TRUE(refuses(",0,1\n0,1.5,0\n", {"--ignore 01"}));
  std::string days = "day,y\n";
  for (int day = 1; day <= 10; ++day) days += fmt::format("{},0.5\n", day);
  EXPECT_TRUE(mentions(read(days).warnings, {"row index", "--ignore day"}));
}

TEST_F(Columns, PredictionMatchesNames) {
  const LabelledData trained = read("t,a,b,y\nx,1,2,0\n", {.ignore = {"t"}});
  const LabelledData shuffled = read_like(trained, "y;new;b;a\n1;z;6;5\n");
  EXPECT_EQ(features_of(shuffled), (Values{5, 6}));
  EXPECT_EQ(shuffled.labels.values, Values{1});
  EXPECT_TRUE(mentions(shuffled.warnings, {"column 2 (new)"}));
  EXPECT_EQ(read_like(trained, "a,b,y,z\n5,6,0,1\n", {.label = "z"}).labels.values, Values{1});

  for (const char* text : {"b,a\n6,5\n", "t,a,b,y\nx,5,6,\n", "a,b,y\n5,6,?\n"}) {
    const LabelledData data = read_like(trained, text);
    EXPECT_EQ(features_of(data), (Values{5, 6})) << text;
    EXPECT_TRUE(data.labels.values.empty()) << text;
    EXPECT_EQ(data.warnings, Names{}) << text;
  }
  EXPECT_EQ(read_like(trained, "a,b\n").features->shape(), (Shape{0, 2}));
  EXPECT_TRUE(refuses_like(trained, "a,c,y\n1,2,0\n", {"feature 'b'"}));
  EXPECT_TRUE(refuses_like(trained, "t,a,b,y\nx,1,2,0\n", {"feature 'a'"}, {.ignore = {"a"}}));
}

TEST_F(Columns, PredictionKnowsAHeaderOfNumbers) {
  const LabelledData trained = read("2019,2020,y\n1,2,0\n");
  EXPECT_EQ(features_of(read_like(trained, "2020,2019\n6,5\n")), (Values{5, 6}));
}

TEST_F(Columns, PredictionWithoutNamesMatchesPositions) {
  const ReadOptions options{.label = "1", .ignore = {"2"}};
  const LabelledData trained = read("cat,x,1,2\ndog,y,3,4\n", options);
  for (const ReadOptions& given : {ReadOptions{}, options, ReadOptions{.label = "1"}}) {
    const LabelledData data = read_like(trained, "dog,z,5,6\n", given);
    EXPECT_EQ(features_of(data), (Values{5, 6}));
    EXPECT_EQ(data.labels.spellings.at(0), "dog");
  }
  EXPECT_EQ(features_of(read_like(trained, "5,6\n")), (Values{5, 6}));
  const LabelledData unlabelled = read_like(trained, "z,5,6\n");
  EXPECT_EQ(features_of(unlabelled), (Values{5, 6}));
  EXPECT_TRUE(mentions(unlabelled.warnings, {"column 1 as ignored"}));
  EXPECT_EQ(features_of(read_like(trained, "5,6,dog\n", {.label = "3"})), (Values{5, 6}));
  EXPECT_TRUE(refuses_like(trained, "1,2,3,4,5\n", {"5 columns", "2 features"}));
}

TEST_F(Columns, PredictionForAModelOfAnotherFormat) {
  const LabelledData trained = read("1 1:1 2:1\n");
  EXPECT_EQ(features_of(read_like(trained, "5,6\n")), (Values{5, 6}));
  const LabelledData labelled = read_like(trained, "5,6,1\n");
  EXPECT_EQ(labelled.labels.values, Values{1});
  EXPECT_TRUE(mentions(labelled.warnings, {"column 3 as label"}));
  EXPECT_TRUE(refuses_like(trained, ",a,b\n0,5,6\n", {"row index"}));
}

}  // namespace
}  // namespace firstk::test
