#include "tests/lib/io/data_files.h"
#include "tests/support/packing.h"

namespace firstk::test {
namespace {

class Npz : public DataFiles {
 protected:
  Values load(const Members& members, const std::string& member = "") {
    const Block matrix = load_matrix(folder.write("a.npz", archived("zip", members)) + member);
    EXPECT_TRUE(matrix.well_formed());
    return values_of(matrix);
  }

  testing::AssertionResult refuses_members(const Members& members, Parts parts) {
    return fails_with<InputError>([&] { load(members); }, parts);
  }

  Members examples{{"X.npy", npy_of<double>("<f8", "2,2", {1, 2, 3, 4})},
                   {"y.npy", npy_of<int>("<i4", "2,", {7, 9})},
                   {"w.npy", npy_of<float>("<f4", "2,", {0.5, 2})}};
};

TEST_F(Npz, SparseFormatsMayBeUnsortedAndHaveDuplicates) {
  EXPECT_EQ(load(sparse_members("csr", {0, 2, 3}, {2, 0, 1})), (Values{2, 0, 1, 0, 4, 0}));
  EXPECT_EQ(load(sparse_members("csc", {0, 0, 2, 3}, {1, 1, 0})), (Values{0, 0, 4, 0, 3, 0}));
  EXPECT_EQ(load(sparse_members("coo", {1, 0, 1}, {2, 0, 2})), (Values{2, 0, 0, 0, 0, 5}));
  Members stacked = sparse_members("coo", {}, {});
  stacked.resize(3);
  stacked.emplace_back("coords.npy", npy_of<int>("<i4", "2,3", {1, 0, 1, 2, 0, 2}));
  EXPECT_EQ(load(stacked), (Values{2, 0, 0, 0, 0, 5}));
}

TEST_F(Npz, ADamagedSparseMatrixIsRefused) {
  EXPECT_TRUE(
      refuses_members(sparse_members("csr", {0, 2, 3}, {3, 0, 1}), {"(0, 3), outside 2 x 3"}));
  EXPECT_TRUE(refuses_members(sparse_members("coo", {0, -1, 1}, {0, 0, 0}), {"entry 2"}));
  EXPECT_TRUE(refuses_members(sparse_members("csr", {0, 2, 4}, {2, 0, 1}), {"indptr"}));
  EXPECT_TRUE(refuses_members(sparse_members("csr", {0, 3}, {2, 0, 1}), {"indptr"}));
  EXPECT_TRUE(refuses_members(sparse_members("coo", {0, 1}, {0, 1}), {"differ in length"}));
  EXPECT_TRUE(refuses_members(sparse_members("dia", {}, {}), {"'dia'", "tocsr()"}));
  Members tall = sparse_members("coo", {0, 1, 1}, {0, 0, 1});
  tall[1].second = npy_of<int>("<i4", "2,", {2'000'000'000, 3});
  EXPECT_TRUE(refuses_members(tall, {"2000000000 rows for 3 entries"}));
  tall[2].second = npy_of<double>("<c8", "3,", {1, 2, 3});
  EXPECT_TRUE(refuses_members(tall, {"a.npz:data", "complex"}));
}

TEST_F(Npz, AFactorIsTheOnlyArrayOrTheOneNamed) {
  EXPECT_EQ(load({examples[1]}), (Values{7, 9}));
  EXPECT_EQ(load(examples, ":w"), (Values{0.5, 2}));
  EXPECT_TRUE(refuses_members(examples, {"'X', 'y', 'w'", "a.npz:NAME"}));
  EXPECT_TRUE(fails_with<InputError>([&] { load(examples, ":z"); }, {"no single 'z'"}));
}

TEST_F(Npz, TrainingDataIsXAndY) {
  const LabelledData data = read(archived("zip", examples), {.weights = folder.path("train:w")});
  EXPECT_EQ(features_of(data), (Values{1, 2, 3, 4}));
  EXPECT_EQ(data.labels.values, (Values{7, 9}));
  EXPECT_EQ(data.weights, (Values{0.5, 2}));
  // Another array's labels need not be y.
  EXPECT_TRUE(fails_with<InputError>([&] { read_training_data(folder.path("train:w"), {}); },
                                     {"--labels"}));
  EXPECT_TRUE(read_like(data, archived("zip", {examples[0]})).labels.values.empty());
}

TEST_F(Npz, PartsGiveTheirLabelsOnlyIfAllHaveThem) {
  const std::string first = folder.write("1.npz", archived("zip", examples));
  const std::string second = folder.write("2.npz", archived("zip", examples));
  const std::string bare = folder.write("3.npz", archived("zip", {examples[0]}));
  EXPECT_EQ(read_training_data(first, {.parts = {second}}).labels.values, (Values{7, 9, 7, 9}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { read_training_data(first, {.parts = {bare}}); }, {"--labels"}));
}

}  // namespace
}  // namespace firstk::test
