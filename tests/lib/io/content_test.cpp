#include "lib/io/common/content.h"

#include <fmt/format.h>

#include <filesystem>

#include "lib/base/random.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/line_watch.h"
#include "tests/lib/io/data_files.h"
#include "tests/support/packing.h"

namespace firstk::test {
namespace {

const Names filters{"gzip", "bzip2", "xz", "zstd"};

std::string random_table(std::size_t rows, Random& random) {
  std::string text = "a,b,y\n";
  for (; rows > 0; --rows)
    text += fmt::format("{},{},{}\n", random.gaussian(), random.below(99), random.below(2));
  return text;
}

class Packed : public DataFiles {
 protected:
  std::string unpack(std::string_view content, const std::string& member = "") {
    return std::string(as_text(load_input(folder.write("data.txt", content) + member).at(0).bytes));
  }

  Random random{8};
};

TEST_F(Packed, EveryCompressionGivesAllItsStreamsWhateverTheName) {
  const std::string text = random_table(15'000, random);
  const std::size_t cut = random.below(text.size());
  for (const std::string& filter : filters) {
    EXPECT_EQ(unpack(compressed(filter, text)), text) << filter;
    EXPECT_EQ(
        unpack(compressed(filter, text.substr(0, cut)) + compressed(filter, text.substr(cut))),
        text)
        << filter;
  }
  EXPECT_EQ(unpack(compressed("gzip", compressed("zstd", text)) + std::string(99, 0)), text);
}

TEST_F(Packed, NoCutGivesAShorterFile) {
  const std::string text = random_table(6, random);
  for (const std::string& filter : filters) {
    const std::string first = compressed(filter, text);
    const std::string whole = first + first;
    // A few bytes show no format, and a cut between streams leaves a whole file.
    for (std::size_t size = 10; size < whole.size(); ++size) {
      if (size == first.size()) continue;
      ASSERT_TRUE(
          fails_with<InputError>([&] { unpack(whole.substr(0, size)); }, {"data.txt", "truncated"}))
          << filter << " cut at " << size << " of " << whole.size();
    }
  }
  const std::string zip = archived("zip", {{"a.csv", text}});
  for (std::size_t size = 4; size < zip.size(); ++size) {
    ASSERT_TRUE(fails_with<InputError>([&] { unpack(zip.substr(0, size)); }, {"truncated"}))
        << size;
  }
}

TEST_F(Packed, AFlippedBitIsNoticed) {
  const std::string text = random_table(200, random);
  for (std::string packed : {compressed("gzip", text), compressed("bzip2", text),
                             compressed("xz", text), archived("zip", {{"a.csv", text}})}) {
    packed[packed.size() / 2] ^= 4;
    EXPECT_TRUE(fails_with<InputError>([&] { unpack(packed); }, {"data.txt", "again"}));
  }
}

TEST_F(Packed, AnArchiveGivesItsOnlyFileOrTheOneNamed) {
  EXPECT_EQ(unpack(archived("zip", {{"__MACOSX/._a.csv", "x"}, {"a.csv", "1,2\n"}})), "1,2\n");
  const std::string two =
      compressed("gzip", archived("ustar", {{"set/a.csv", "1\n"}, {"set/b.csv", "2\n"}}));
  EXPECT_EQ(unpack(two, ":b.csv"), "2\n");
  EXPECT_TRUE(
      fails_with<InputError>([&] { unpack(two); }, {"'set/a.csv', 'set/b.csv'", "data.txt:NAME"}));
  EXPECT_TRUE(fails_with<InputError>([&] { unpack("1,2\n", ":a"); }, {"no archive"}));
  EXPECT_TRUE(
      refuses(archived("ustar", {{"a", "1,2\n"}, {"b", "3,4\n"}}).substr(0, 1024), {"truncated"}));
  EXPECT_TRUE(refuses(archived("zip", {{"xl/workbook.xml", "<"}, {"b", "c"}}), {"Excel", "CSV"}));
  EXPECT_TRUE(refuses(std::string("\x80\x04\x95\x01\0\0", 6), {"pickled"}));
}

TEST_F(Packed, AnEndlessLineIsRefused) {
  const std::string line(LineWatch::longest_line + 1, '1');
  EXPECT_TRUE(refuses("a,b\n" + line, {"byte 4", "32 MB"}));
  EXPECT_TRUE(refuses(compressed("zstd", line), {"32 MB"}));
  EXPECT_TRUE(fails_with<InputError>([] { load_input("/dev/zero"); }, {"binary data"}));
  std::string wide;
  for (int field = 0; field <= 1'000'000; ++field) wide += "1,";
  EXPECT_TRUE(refuses(wide, {"line 1", "1000000 columns"}));
}

class InParts : public DataFiles {
 protected:
  InParts() { std::filesystem::create_directory(set); }

  LabelledData read_parts(const Names& contents, const ReadOptions& options = {}) {
    for (std::size_t index = 0; index < contents.size(); ++index) {
      // So that 10 has to come after 9.
      folder.write(fmt::format("set/part-{}", index + 9), contents[index]);
    }
    folder.write("set/_SUCCESS", "done");
    return read_training_data(set, options);
  }

  std::string set = folder.path("set");
};

TEST_F(InParts, ATableMayRepeatItsHeaderAndTitles) {
  const LabelledData data =
      read_parts({"Monday\na;y\n1;u", compressed("gzip", ""),
                  compressed("gzip", "\xEF\xBB\xBFTuesday\r\n\"a\";\"y\"\r\n2,5;v\r\n"), "1;u\n"});
  EXPECT_EQ(features_of(data), (Values{1, 2.5, 1}));
  EXPECT_EQ(data.labels.values, (Values{0, 1, 0}));
  EXPECT_EQ(features_of(read_training_data(set + "/part-*", {})), features_of(data));
  EXPECT_EQ(features_of(read_training_data(set + "/part-9", {.parts = {set + "/part-12"}})),
            (Values{1, 1}));
}

TEST_F(InParts, EqualFirstRowsAreNoHeader) {
  EXPECT_EQ(features_of(read_parts({"7,1\n", "7,1\n8,0\n"})), (Values{7, 7, 8}));
}

TEST_F(InParts, AnErrorNamesItsPartAndLine) {
  EXPECT_TRUE(
      fails_with<InputError>([&] { read_parts({"a,b,y\n1,2,0\n", "a,b,y\n3,4,1\n5,x,0\n"}); },
                             {"part-10, line 3, column 2 (b)"}));
  EXPECT_TRUE(fails_with<InputError>([&] { read_parts({"a,b,y\n1,2,0\n", "b,a,y\n3,4,1\n"}); },
                                     {"part-10, line 1"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { read_parts({"1 1:0.4", "5 2:1\n"}); }, {"part-9", "no end"}));
  folder.write("set/test", "1 1:1\n");
  EXPECT_TRUE(fails_with<InputError>([&] { read_training_data(set, {}); }, {"not numbered parts"}));
}

TEST_F(InParts, NoHeaderOrTitleBecomesARowAndNoRowIsLost) {
  EXPECT_EQ(features_of(read_parts({"2,9\n1.5,0\n2.5,1\n", "1,9\n3.5,0\n"}, {.skip_lines = 1})),
            (Values{1.5, 2.5, 3.5}));
  const auto refuses_parts = [&](const Names& contents, Parts words,
                                 const ReadOptions& options = {}) {
    return fails_with<InputError>([&] { read_parts(contents, options); }, words);
  };
  EXPECT_TRUE(refuses_parts({"2019,2020\n1,2\n", "2021,2022\n3,4\n"}, {"part-10", "not the header"},
                            {.header = true}));
  EXPECT_TRUE(refuses_parts({"T\nU\na,b\n1,2\n", "5,6\n7,8\na,b\n9,9\n"}, {"part-10, line 3"}));
  EXPECT_TRUE(refuses_parts({compressed("gzip", "1,2\n"), ""}, {"part-10", "empty"}));
  EXPECT_EQ(features_of(read_parts({"", "1,2\n"})), (Values{1}));
}

TEST_F(InParts, DataAndLabelsMustComeInOneOrder) {
  for (const char* number : {"2", "10"}) {
    folder.write(fmt::format("x{}", number), fmt::format("{},5\n", number));
    folder.write(fmt::format("y{}", number), fmt::format("{}\n", number));
  }
  ReadOptions options{.labels = folder.path("y*")};
  const LabelledData data = read_training_data(folder.path("x*"), options);
  EXPECT_EQ(features_of(data), (Values{2, 5, 10, 5}));
  EXPECT_EQ(data.labels.values, (Values{2, 10}));
  options.parts = {folder.path("x2")};
  EXPECT_TRUE(fails_with<InputError>([&] { read_training_data(folder.path("x10"), options); },
                                     {"in quotes"}));
}

TEST_F(InParts, TheIndexBaseHoldsForAll) {
  EXPECT_EQ(features_of(read_parts({"1 1:5\n", "0 0:6\n"})), (Values{0, 5, 6, 0}));
}

TEST_F(InParts, MatricesAreStacked) {
  folder.write("set/m1", "%%MatrixMarket matrix coordinate integer general\n1 3 1\n1 2 7\n");
  folder.write("set/m2", archived("zip", sparse_members("csr", {0, 1, 3}, {2, 0, 1})));
  EXPECT_EQ(open_matrix(set).shape, (Shape{3, 3, Element::float64, true}));
  EXPECT_EQ(values_of(load_matrix(set)), (Values{0, 7, 0, 0, 0, 1, 2, 4, 0}));
  folder.write("set/m0", npy_of<float>("<f4", "1,3", {9, 8, 0.5}));
  EXPECT_EQ(values_of(load_matrix(set)), (Values{9, 8, 0.5, 0, 7, 0, 0, 0, 1, 2, 4, 0}));
  folder.write("set/m3", npy_of<float>("<f4", "1,2", {1, 2}));
  EXPECT_TRUE(fails_with<InputError>([&] { open_matrix(set); }, {"m3 has 2 columns"}));
  folder.write("set/m3", "1,2,3\n");
  EXPECT_TRUE(fails_with<InputError>([&] { open_matrix(set); }, {"different formats"}));
}

}  // namespace
}  // namespace firstk::test
