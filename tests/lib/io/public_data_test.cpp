#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "firstk/error.h"
#include "tests/lib/io/public_figures.h"
#include "tests/lib/io/values.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

void expect_labels(const Block& labels, const Json& dataset) {
  const std::vector<double> values = values_of(labels);
  const Json& classes = dataset.at("classes");
  EXPECT_EQ(Shape(labels),
            (Shape{dataset.at("shape").at(0).get<std::size_t>(), 1, Element::int64}));
  for (std::size_t i = 0; i < classes.size(); ++i) {
    EXPECT_EQ(std::count(values.begin(), values.end(), classes[i].get<double>()),
              dataset.at("class_counts").at(i).get<int>());
  }
}

void check_file(const std::string& path, const std::string& name, const Json& answers) {
  const std::map<std::string, std::string> refusals{
      {"format/fmm_invalid_indices_out_of_range_1.mtx", "line 5: row 5000 is outside the 7 x 7"},
      {"format/fmm_invalid_bad_symmetry.mtx", "line 1: unknown symmetry"},
      {"format/fmm_eye3_complex.mtx", "complex matrices"},
      {"format/numpy_py3-objarr.npy", "pickled objects"},
  };
  if (refusals.contains(name)) {
    EXPECT_TRUE(fails_with<InputError>([&] { load_matrix(path); }, {path, refusals.at(name)}));
    return;
  }
  const Block matrix = load_matrix(path);
  const Json& answer = answers.at(name);
  if (answer.contains("X")) {
    expect_values(matrix, answer.at("X"));
  } else if (answer.contains("labels_of")) {
    expect_labels(matrix, answers.at(answer.at("labels_of").get<std::string>()));
  } else {
    expect_figures(matrix, answers.at(answer.value("same_as", name)));
  }
}

// What is known of each file, by its path below the root.
Json read_answers(const std::filesystem::path& root) {
  const Json reference = Json::parse(read_file(root / "reference.json"));
  const Json awkward = Json::parse(read_file(root / "awkward/expected.json"));
  Json answers = reference.at("matrices");
  answers.update(reference.at("datasets"));
  for (const auto& item : awkward.items()) answers["awkward/" + item.key()] = item.value();
  for (const Json& dataset : reference.at("datasets")) {
    if (!dataset.contains("labels_file") || !dataset.contains("same_as")) continue;
    answers[dataset.at("labels_file").get<std::string>()]["labels_of"] = dataset.at("same_as");
  }
  return answers;
}

TEST(PublicMatrices, MatchTheReference) {
  const auto root = public_data();
  if (!root) GTEST_SKIP() << no_public_data;
  const Json answers = read_answers(*root);
  for (const std::filesystem::path folder : {"mtx", "format", "awkward", "derived"}) {
    int checked = 0;
    for (const auto& entry : std::filesystem::directory_iterator(*root / folder)) {
      const std::filesystem::path& path = entry.path();
      const bool packed =
          path.string().ends_with(".mtx.gz") || (path.extension() == ".npz" && folder == "format");
      if (path.extension() != ".mtx" && path.extension() != ".npy" && !packed) continue;
      SCOPED_TRACE(path.string());
      check_file(path, folder / path.filename(), answers);
      ++checked;
    }
    EXPECT_GT(checked, 0) << folder;
  }
}

}  // namespace
}  // namespace firstk::test
