#include <cmath>
#include <fstream>

#include "lib/base/input_watch.h"
#include "tests/lib/io/data_files.h"

namespace firstk::test {
namespace {

class LabelledFiles : public DataFiles {
 public:
  std::string save(const std::string& name, const Block& block, bool one_dimensional = false) {
    OutputFile file(folder.path(name));
    write_matrix(file, format_of_output(name), block, one_dimensional);
    file.commit();
    return folder.path(name);
  }

  template <class T>
  std::string save_vector(const std::string& name, const std::vector<T>& items) {
    return save(name, dense_block(items.size(), 1, items), true);
  }

  const Values values{1, 2, 3, 4, 5, 6};
  const Block matrix = dense_block(3, 2, values);
};

TEST_F(LabelledFiles, AMatrixTakesLabelsAndWeightsFromFiles) {
  const ReadOptions options{.labels = save_vector<std::int64_t>("y.npy", {1, 0, 1}),
                            .weights = folder.write("w.txt", "weight\r\n0.5\r\n0\r\n2")};
  for (const std::string& path : {save("x.npy", matrix), save("x.mtx", to_sparse(matrix))}) {
    const LabelledData data = read_training_data(path, options);
    EXPECT_EQ(data.name, path);
    EXPECT_EQ(features_of(data), values);
    EXPECT_EQ(data.labels.values, (Values{1, 0, 1}));
    EXPECT_TRUE(data.labels.spellings.empty());
    EXPECT_EQ(data.weights, (Values{0.5, 0, 2}));
    EXPECT_EQ(data.layout, DataLayout{});
    EXPECT_TRUE(read_data_like(path, {}, data.layout, 2).labels.values.empty());
    EXPECT_TRUE(fails_with<InputError>([&] { read_data_like(path, {}, data.layout, 3); },
                                       {path, "3 x 2", "3 features"}));
    EXPECT_TRUE(fails_with<InputError>([&] { read_training_data(path, {}); }, {path, "--labels"}));
  }
}

TEST_F(LabelledFiles, AnArrayStaysMappedAndWatched) {
  const std::string path = save("x.npy", matrix);
  const LabelledData data = read_training_data(path, {.labels = folder.write("y", "1\n0\n1\n")});
  const double changed = 9;
  std::fstream(path, std::ios::in | std::ios::out | std::ios::binary)
      .seekp(-8, std::ios::end)
      .write(reinterpret_cast<const char*>(&changed), sizeof(changed));
  EXPECT_TRUE(fails_with<InputError>(
      [&] { with_unchanged_inputs([&] { return features_of(data); }); }, {path, "changed"}));
}

TEST_F(LabelledFiles, ATextOfLabelsMayHaveAHeader) {
  for (const char* text : {"class 2\nclass 1\nclass 2\n", "kind\n\"class 2\"\nclass 1,\nclass 2"}) {
    const LabelledData data = read("1,2\n3,4\n5,6\n", {.labels = folder.write("y", text)});
    EXPECT_EQ(features_of(data), values);
    EXPECT_EQ(data.labels.values, (Values{1, 0, 1}));
    EXPECT_EQ(data.labels.spellings.at(0), "class 1");
  }
}

TEST_F(LabelledFiles, DroppedRowsLoseTheirLabelsAndWeights) {
  const LabelledData data =
      read("1,2\n3,NA\n5,6\n", {.labels = folder.write("y", "7\nNA\n9\n"),
                                .drop_missing = true,
                                .weights = save_vector<double>("w.npy", {1, 2, 3})});
  EXPECT_EQ(data.labels.values, (Values{7, 9}));
  EXPECT_EQ(data.weights, (Values{1, 3}));
}

TEST_F(LabelledFiles, RefusesBadSideFiles) {
  const std::string rows = "1:1\n1:2\n1:3\n";
  const auto refuses_labels = [&](const std::string& path, std::string_view cause) {
    return refuses(rows, {path, cause}, {.labels = path});
  };
  EXPECT_TRUE(refuses_labels(folder.write("y", "1\n0\n"), "2 labels for the 3 rows"));
  EXPECT_TRUE(refuses_labels(folder.write("y", "1\n0\n1\n0\n"), "4 labels"));
  EXPECT_TRUE(refuses_labels(folder.write("y", "a\nb\na\nb\n"), "4 labels"));
  EXPECT_TRUE(refuses_labels(folder.write("y", "0,1\n1,0\n2,1\n"), "line 1: the line has several"));
  EXPECT_TRUE(refuses_labels(folder.write("y", "0 1\n1 0\n2 1\n"), "several values"));
  EXPECT_TRUE(refuses_labels(folder.write("y", "\x1F\x8B\x08"), "gzip"));
  EXPECT_TRUE(refuses_labels(save("y.npy", matrix), "3 x 2 matrix"));
  EXPECT_TRUE(refuses_labels(save_vector<double>("y.npy", {1, NAN, 0}), "row 2"));

  const std::string labelled = "1 1:1\n0 1:2\n";
  EXPECT_TRUE(refuses(labelled, {"line 2", "'-1'"}, {.weights = folder.write("w", "1\n-1\n")}));
  EXPECT_TRUE(
      refuses(labelled, {"row 1", "-1"}, {.weights = save_vector<double>("w.npy", {-1, 1})}));
}

TEST_F(LabelledFiles, AnOptionOfAnotherFormatIsAnError) {
  const std::string labels = folder.write("y", "1\n0\n1\n");
  for (const std::string& content :
       {read_file(save("x.npy", matrix)), std::string("1:1\n1:2\n1:3\n")}) {
    EXPECT_TRUE(refuses(content, {"--label applies"}, {.label = "1", .labels = labels}));
    EXPECT_TRUE(refuses(content, {"--ignore applies"}, {.labels = labels, .ignore = {"1"}}));
    EXPECT_TRUE(refuses(content, {"--drop-missing"}, {.labels = labels, .drop_missing = true}));
  }
  EXPECT_TRUE(refuses("1 1:1\n", {"labels of its own"}, {.labels = labels}));
}

TEST_F(LabelledFiles, NamesWhatIsNotPlainText) {
  EXPECT_TRUE(refuses("\x1F\x8B\x08", {"gzip", "truncated"}));
  EXPECT_TRUE(refuses("BZh91AY&SY\x01", {"compressed", "truncated"}));
  EXPECT_TRUE(refuses("PK\x03\x04", {".npz"}));
  EXPECT_TRUE(refuses("", {"empty"}));
}

}  // namespace
}  // namespace firstk::test
