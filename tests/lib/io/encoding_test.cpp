#include <fmt/format.h>

#include "firstk/model.h"
#include "lib/model/predict.h"
#include "tests/lib/io/data_files.h"
#include "tests/support/packing.h"

namespace firstk::test {
namespace {

using Encodings = DataFiles;

template <class Text>
std::string bytes_in(const Text& text) {
  return {reinterpret_cast<const char*>(text.data()), text.size() * sizeof(text[0])};
}

TEST_F(Encodings, AnotherIsReadWhenNamedAndElseRefused) {
  const std::string wide = bytes_in(std::u16string(u"\uFEFF\u0416\ty\r\n1,5\t\u044F\r\n2\tb\r\n"));
  std::string swapped = wide;
  for (std::size_t i = 0; i < wide.size(); i += 2) std::swap(swapped[i], swapped[i + 1]);
  for (const auto& [encoding, bytes] : std::vector<std::pair<std::string, std::string>>{
           {"UTF-16", wide},
           {"utf-16", compressed("gzip", swapped)},
           {"UTF-16LE", wide.substr(2)},
           {"UTF-32", bytes_in(std::u32string(U"\uFEFF\u0416\ty\n1,5\t\u044F\n2\tb"))},
           {"windows-1251", "\xC6\ty\n1,5\t\xFF\n2\tb"},
           {"SHIFT_JIS", "\x84\x47\ty\n1,5\t\x84\x91\n2\tb"}}) {
    SCOPED_TRACE(encoding);
    const LabelledData data = read(bytes, {.encoding = encoding});
    EXPECT_EQ(data.layout.column_names, (Names{"\u0416", "y"}));
    EXPECT_EQ(features_of(data), (Values{1.5, 2}));
    EXPECT_EQ(data.labels.spellings.at(1), "\u044F");
    EXPECT_TRUE(refuses(bytes, {"--encoding"}));
  }
  // This encoding holds a letter back until it has seen the next.
  EXPECT_EQ(read("1,ab", {.encoding = "CP1258"}).labels.spellings.at(0), "ab");
  EXPECT_TRUE(refuses(wide + "1", {"truncated", "--encoding"}, {.encoding = "UTF-16"}));
  EXPECT_TRUE(refuses("1,2\n", {"--encoding 'Klingon'", "iconv -l"}, {.encoding = "Klingon"}));
}

TEST_F(Encodings, TheOptionHoldsForEveryTextAndNoBinaryFile) {
  const std::string matrix = npy_of<double>("<f8", "2,1", {1.5, -2});
  const std::string labels = folder.write("y", "s\xED\nno\n");
  EXPECT_TRUE(refuses(matrix, {labels, "line 1", "--encoding"}, {.labels = labels}));
  const LabelledData data = read(matrix, {.labels = labels, .encoding = "latin1"});
  EXPECT_EQ(features_of(data), (Values{1.5, -2}));
  EXPECT_EQ(data.labels.spellings.at(1), "s\u00ED");
  const std::u16string mtx = u"\uFEFF%%MatrixMarket matrix array real general\n1 1\n7\n";
  const MatrixFile file = open_matrix(folder.write("a", bytes_in(mtx)), {.encoding = "UTF-16"});
  EXPECT_EQ(values_of(file.load()->read_all()), Values{7});
}

TEST_F(Encodings, TheLineOfABadByteIsNamed) {
  // A stray byte, a cut character, an overlong one and a surrogate, at every alignment.
  for (const char* bad : {"\xE9", "\xE2\x82", "\xC0\xAF", "\xED\xA0\x80"}) {
    for (std::string name; name.size() < 9; name += 'x') {
      EXPECT_TRUE(refuses(fmt::format("1,\u20AC\n2,{}{}", name, bad), {"line 2", "not UTF-8"}));
      EXPECT_TRUE(refuses(fmt::format("{}{} 1:1\nb 1:2\n", name, bad), {"line 1", "not UTF-8"}));
    }
  }
  std::string text;
  for (int row = 0; row < 100'000; ++row) text += "1234.5,caf\u00E9\n";
  EXPECT_TRUE(refuses(text + "1,caf\xE9\n", {"line 100001", "--encoding"}));
}

TEST_F(Encodings, AnAccentHasOneSpelling) {
  const LabelledData data =
      read("\u00E9,a\ncafe\u0301,1\ncaf\u00E9,2\ntea,3\n", {.label = "e\u0301"});
  EXPECT_EQ(data.labels.values, (Values{0, 0, 1}));
  EXPECT_EQ(data.labels.spellings.at(0), "caf\u00E9");
  EXPECT_TRUE(mentions(read("1,tea\n2,\uFF54\uFF45\uFF41\n").warnings, {"are two classes"}));
}

TEST_F(Encodings, AModelNeedNotBeNormalized) {
  const Model model = Model::from_json(R"({"kind": "firstk-model", "format": 1, "loss": "softmax",
      "classes": ["cafe\u0301", "the\u0301", "th\u00e9"], "intercept": [0, 0, 0],
      "weights": [[-1, 0], [1, 0], [0, 1]], "data": {"format": "table",
      "column_names": ["a\u0308", "b", "y"], "column_roles": ["feature", "feature", "label"]}})");
  for (const char* text : {"b,a\u0308,y\n0,-1,cafe\u0301\n0,1,the\u0301\n1,0,th\u00E9\n",
                           "b,\u00E4,y\n0,-1,caf\u00E9\n0,1,th\u00E9\n1,0,the\u0301\n"}) {
    const Prediction prediction =
        predict(model, read_data_like(folder.write("test", text), {}, model.layout, 2));
    EXPECT_EQ(prediction.classes, (std::vector<std::size_t>{0, 1, 2}));
    EXPECT_EQ(prediction.metrics->accuracy, 1);
  }
}

}  // namespace
}  // namespace firstk::test
