#include <firstk/firstk.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "lib/base/input_watch.h"
#include "lib/io/matrix_file.h"
#include "master/api/dataset_content.h"
#include "tests/support/errors.h"
#include "tests/support/products.h"
#include "tests/support/program.h"

namespace firstk::test {
namespace {

class ChangedDataset : public testing::Test {
 protected:
  void overwrite() const {
    std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
    file.seekp(-800, std::ios::end) << std::string(800, 0);
  }

  void shorten() const { std::filesystem::resize_file(path, 0); }

  [[nodiscard]] Dataset read() const { return Dataset::read(path, options); }

  TempFolder folder;
  Random random{18};
  // Its end lies well beyond the pages that are copied with the header.
  Block x = random_block({3000, 8}, random);
  std::string path = save(folder.path("X.npy"), x);
  ReadOptions options{.labels = save(folder.path("y.npy"), random_block({3000, 1}, random), true)};
};

TEST_F(ChangedDataset, AFitNamesTheFileAndTheClusterGoesOn) {
  Cluster cluster({.workers = 2});
  const Model model = cluster.train(read(), {.loss = Loss::squared}).model;
  for (const bool shortens : {false, true}) {
    save(path, x);
    const Dataset data = read();
    TrainOptions fit{.loss = Loss::squared};
    fit.on_step = [&](const TrainProgress&) { shortens ? shorten() : overwrite(); };
    EXPECT_TRUE(
        fails_with<InputError>([&] { std::ignore = cluster.train(data, fit); }, {path, "changed"}));
    EXPECT_TRUE(fails_with<InputError>(
        [&] { std::ignore = cluster.train(data, {.loss = Loss::squared}); }, {path, "changed"}));
    EXPECT_TRUE(
        fails_with<InputError>([&] { std::ignore = predict(model, data); }, {path, "changed"}));
    save(path, x);
    EXPECT_TRUE(
        cluster.train(read(), {.loss = Loss::squared}).model.weights.isApprox(model.weights));
  }
}

TEST_F(ChangedDataset, AFitFindsAChangeThatLeavesTheSizeAndTheTime) {
  const auto written = std::filesystem::last_write_time(path);
  ClusterOptions two{.workers = 2};
  // The first call comes after the master has scanned the rows, and before it sends any.
  two.on_progress = [&](const Progress&) {
    overwrite();
    std::filesystem::last_write_time(path, written);
  };
  EXPECT_TRUE(fails_with<InputError>(
      [&] { std::ignore = Cluster(two).train(read(), {.loss = Loss::squared}); },
      {path, "changed"}));
}

TEST_F(ChangedDataset, AFileThatIsReplacedKeepsItsOldContent) {
  const Dataset data = read();
  save(path, random_block({5, 8}, random));
  shorten();
  const Block rows = with_unchanged_inputs([&] { return content_of(data).features->read_all(); });
  EXPECT_EQ(entries_of(rows), entries_of(x));
}

TEST_F(ChangedDataset, AFileIsStillWatchedUnderANewName) {
  const Dataset data = read();
  const std::string moved = folder.path("moved");
  std::filesystem::rename(path, moved);
  std::ofstream(moved, std::ios::app) << "more";
  EXPECT_TRUE(fails_with<InputError>(
      [&] { with_unchanged_inputs([&] { return content_of(data).features->read_all(); }); },
      {path, "changed"}));
}

TEST_F(ChangedDataset, AFileThatShrinksBeforeItIsParsedRaisesNoSignal) {
  std::string lines;
  for (int row = 0; row < 3000; ++row) lines += "7\n";
  const std::string text =
      folder.write("A.mtx", "%%MatrixMarket matrix array real general\n3000 1\n" + lines);
  const MatrixFile opened = open_matrix(text);
  std::filesystem::resize_file(text, 0);
  EXPECT_EQ(entries_of(opened.load()->read_all()), std::vector<long double>(3000, 7));

  const InputParts parts = load_input(path, {});
  shorten();
  EXPECT_TRUE(fails_with<InputError>(
      [&] { with_unchanged_inputs([&] { return open_matrix(parts).load()->read_all(); }); },
      {path, "changed"}));
}

TEST_F(ChangedDataset, MappedRowsAreReadAndGatheredInEitherOrder) {
  const Source mapped = open_matrix(path).load();
  const Source plain = source_of(x);
  BufferPool pool;
  const std::vector<std::size_t> rows{7, 0, 3, 3};
  for (const auto& [found, expected] :
       {std::pair(mapped, plain), std::pair(mapped->transposed(), plain->transposed())}) {
    EXPECT_EQ(entries_of(found->read({2, 7})), entries_of(expected->read({2, 7})));
    EXPECT_EQ(entries_of(found->gather(rows, pool)), entries_of(expected->gather(rows, pool)));
  }
}

}  // namespace
}  // namespace firstk::test
