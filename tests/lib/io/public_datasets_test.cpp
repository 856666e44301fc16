#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/lib/io/data_files.h"
#include "tests/lib/io/public_figures.h"

namespace firstk::test {
namespace {

ReadOptions options_for(const std::filesystem::path& root, const Json& dataset) {
  ReadOptions options;
  if (dataset.contains("labels_file"))
    options.labels = root / dataset.at("labels_file").get<std::string>();
  if (dataset.value("label_column", Json()) == 0) options.label = dataset.at("label_name");
  for (const Json& column : dataset.value("ignore_columns", Json::array())) {
    options.ignore.push_back(std::to_string(column.get<int>() + 1));
  }
  options.drop_missing = dataset.contains("lines_with_missing_values");
  return options;
}

void expect_classes(const Labels& labels, const Json& dataset) {
  const Json& classes = dataset.at("classes");
  for (std::size_t i = 0; i < classes.size(); ++i) {
    const double value = labels.text ? static_cast<double>(i) : classes[i].get<double>();
    if (labels.text) {
      EXPECT_EQ(labels.spellings.at(value), classes[i].get<std::string>());
    }
    EXPECT_EQ(std::ranges::count(labels.values, value),
              dataset.at("class_counts").at(i).get<int>());
  }
}

LabelledData read_for(const std::string& training_path, const std::string& path) {
  const LabelledData trained = read_training_data(training_path, {});
  return read_data_like(path, {}, trained.layout, trained.features->shape().cols);
}

void check_dataset(const std::filesystem::path& root, const std::string& name,
                   const Json& datasets) {
  const Json& dataset = datasets.at(name);
  const LabelledData data =
      dataset.contains("test_file_of")
          ? read_for(root / dataset.at("test_file_of").get<std::string>(), root / name)
          : read_training_data(root / name, options_for(root, dataset));
  const Json& answer = datasets.at(dataset.value("same_as", name));
  expect_figures(data.features->read_all(), answer);
  EXPECT_EQ(data.labels.values.size(), data.features->shape().rows);
  EXPECT_EQ(data.layout.column_names.empty(),
            !dataset.value("header", answer.value("header", false)));
  if (answer.contains("classes")) expect_classes(data.labels, answer);
}

TEST(PublicDatasets, MatchTheReference) {
  const auto root = public_data();
  if (!root) GTEST_SKIP() << no_public_data;
  const Json datasets = Json::parse(read_file(*root / "reference.json")).at("datasets");
  ASSERT_FALSE(datasets.empty());
  for (const auto& item : datasets.items()) {
    SCOPED_TRACE(item.key());
    check_dataset(*root, item.key(), datasets);
  }
  const ReadOptions penguins{.label = "species", .ignore = {"island", "sex", "year"}};
  EXPECT_TRUE(
      fails_with<InputError>([&] { read_training_data(*root / "csv/penguins.csv", penguins); },
                             {"line 5", "missing", "--drop-missing"}));
}

TEST(PublicDatasets, AwkwardFilesGiveWhatIsExpected) {
  const auto root = public_data();
  if (!root) GTEST_SKIP() << no_public_data;
  const std::filesystem::path folder = *root / "awkward";
  const std::map<std::string, std::string> refusals{
      {"duplicate_index.svm", "line 2: index 2 is repeated"},
      {"inf_feature.svm", "line 3, feature 2: the value '-inf' is infinite"},
      {"letterless_exponent.csv", "line 3, column 1 (a): '7.25-120' is not a number"},
      {"nan_feature.csv", "line 3, column 2 (b): 'NaN' is a missing value"},
  };
  const Json answers = Json::parse(read_file(folder / "expected.json"));
  for (const auto& item : answers.items()) {
    const std::string& name = item.key();
    const std::string path = folder / name;
    SCOPED_TRACE(name);
    ReadOptions options;
    if (name.starts_with("bom_")) options.label = name == "bom_header.csv" ? "target" : "1";
    if (refusals.contains(name)) {
      EXPECT_TRUE(fails_with<InputError>([&] { read_training_data(path, options); },
                                         {path, refusals.at(name)}));
    } else if (item.value().contains("y")) {
      const LabelledData data = read_training_data(path, options);
      expect_values(data.features->read_all(), item.value().at("X"));
      EXPECT_EQ(data.labels.values, item.value().at("y").get<Values>());
    }
  }
  EXPECT_TRUE(fails_with<InputError>(
      [&] { read_training_data(folder / "zero_based.svm", {.index_base = 1}); },
      {"line 4", "index 0"}));
  for (const char* name : {"width_test_narrow.svm", "width_test_wide.svm"}) {
    EXPECT_EQ(features_of(read_for(folder / "width_train.svm", folder / name)),
              (Values{3, 0, 0, 0, 0, 2, 0, 0}));
  }
}

}  // namespace
}  // namespace firstk::test
