#include <fmt/format.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "lib/base/random.h"
#include "lib/io/common/input_file.h"
#include "tests/lib/io/data_files.h"
#include "tests/support/variable.h"

namespace firstk::test {
namespace {

class SpooledInput : public DataFiles {
 protected:
  static constexpr std::size_t rows = 600;

  std::string lines(const std::function<std::string()>& line) {
    std::string text;
    for (std::size_t row = 0; row < rows; ++row) text += line() + '\n';
    return text;
  }

  std::string labels_file() {
    return folder.write("labels", lines([&] { return std::to_string(random.below(3)); }));
  }

  void expect_same_when_spooled(const std::string& text, const ReadOptions& options = {}) {
    const LabelledData expected = read(text, options);
    const Values transposed = values_of(expected.features->transposed()->read_all());
    const ScopedVariable budget = input_memory(0);
    const LabelledData data = read(text, options);
    EXPECT_EQ(data.features->shape(), expected.features->shape());
    EXPECT_EQ(features_of(data), features_of(expected));
    EXPECT_EQ(values_of(data.features->transposed()->read_all()), transposed);
    EXPECT_EQ(data.labels.values, expected.labels.values);
    EXPECT_EQ(data.labels.spellings, expected.labels.spellings);
    EXPECT_EQ(data.weights, expected.weights);
    EXPECT_EQ(data.warnings, expected.warnings);

    const ScopedVariable nowhere("TMPDIR", folder.path("missing"));
    EXPECT_TRUE(refuses(text, {"cannot spool", folder.path("missing"), "set TMPDIR"}, options));
  }

  Random random{5};
};

TEST_F(SpooledInput, Libsvm) {
  const std::string text = lines([&] {
    return fmt::format("{} {}:{} 9:{}\n# a: b", random.below(2), random.below(9), random.gaussian(),
                       random.below(2));
  });
  expect_same_when_spooled(text, {.weights = labels_file()});
}

TEST_F(SpooledInput, Table) {
  const std::string text =
      "a,b,w,y\n" + lines([&] {
        return fmt::format("{},{},{},c{}", random.gaussian(), random.below(9) == 0 ? "NA" : "2",
                           random.uniform(), random.below(3));
      });
  ReadOptions options{.weights = "w"};
  options.drop_missing = true;
  expect_same_when_spooled(text, options);
}

TEST_F(SpooledInput, MatrixMarket) {
  const std::string entries = lines([&] {
    return fmt::format("{} {} {}", 1 + random.below(rows), 1 + random.below(4), random.gaussian());
  });
  const std::string values = lines([&] { return std::to_string(random.below(100)); });
  const ReadOptions options{.labels = labels_file()};
  expect_same_when_spooled(
      fmt::format("%%MatrixMarket matrix coordinate real general\n{0} 4 {0}\n{1}", rows, entries),
      options);
  expect_same_when_spooled(
      fmt::format("%%MatrixMarket matrix array integer general\n{0} 2\n{1}{1}", rows, values),
      options);
}

TEST_F(SpooledInput, APipeOutgrowsTheBudget) {
  const std::string path = folder.path("pipe");
  ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
  std::string text;
  while (text.size() < 1'300'000) text += std::to_string(random.next());
  for (const int megabytes : {0, 1}) {
    const ScopedVariable budget = input_memory(megabytes);
    const std::jthread writer([&] { std::ofstream(path) << text; });
    EXPECT_TRUE(as_text(map_file(path)) == text);
  }
}

TEST_F(SpooledInput, AnEndlessStreamNeedsASpool) {
  const ScopedVariable budget = input_memory(1);
  const ScopedVariable nowhere("TMPDIR", folder.path("missing"));
  EXPECT_TRUE(fails_with<InputError>([] { map_file("/dev/zero"); }, {"cannot spool"}));
}

}  // namespace
}  // namespace firstk::test
