#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "firstk/error.h"
#include "lib/io/numpy/npy.h"
#include "tests/lib/io/values.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

using Values = std::vector<double>;

template <class T>
std::string items(std::initializer_list<T> values, bool swapped = false) {
  std::string bytes;
  for (const T& value : values) {
    std::string item(reinterpret_cast<const char*>(&value), sizeof(T));
    if (swapped) std::reverse(item.begin(), item.end());
    bytes += item;
  }
  return bytes;
}

std::string literal(const std::string& dtype, const std::string& shape) {
  return "{'descr': '" + dtype + "', 'fortran_order': False, 'shape': " + shape + ", }";
}

// The fixtures assume a little-endian machine.
std::string npy(const std::string& header, const std::string& data = "", char version = 1) {
  const auto length = static_cast<std::uint32_t>(header.size());
  return "\x93NUMPY" + std::string{version, 0} + items({length}).substr(0, version == 1 ? 2 : 4) +
         header + data;
}

class Npy : public testing::Test {
 protected:
  Block load(const std::string& content) { return load_matrix(folder.write("a.npy", content)); }

  testing::AssertionResult refuses(const std::string& content, std::string_view cause) {
    return fails_with<InputError>([&] { load(content); }, {folder.path("a.npy"), cause});
  }

  template <class T>
  void expect_reads(const std::string& code, Element element) {
    using Limits = std::numeric_limits<std::conditional_t<(sizeof(T) > 8), double, T>>;
    for (const std::string order : {"<", ">"}) {
      const Block block = load(npy(literal(order + code, "(3,)"),
                                   items<T>({Limits::lowest(), 3, Limits::max()}, order == ">")));
      const Values expected{Limits::lowest(), 3, static_cast<double>(Limits::max())};
      EXPECT_EQ(block.element, element) << order << code;
      EXPECT_EQ(values_of(block), expected) << order << code;
    }
  }

  TempFolder folder;
};

TEST_F(Npy, ReadsEveryNumericTypeInBothByteOrders) {
  expect_reads<float>("f4", Element::float32);
  expect_reads<double>("f8", Element::float64);
  expect_reads<long double>("f" + std::to_string(sizeof(long double)), Element::float64);
  expect_reads<std::int8_t>("i1", Element::int64);
  expect_reads<std::uint8_t>("u1", Element::int64);
  expect_reads<std::int16_t>("i2", Element::int64);
  expect_reads<std::uint16_t>("u2", Element::int64);
  expect_reads<std::int32_t>("i4", Element::int64);
  expect_reads<std::uint32_t>("u4", Element::int64);
  expect_reads<std::int64_t>("i8", Element::int64);
  EXPECT_EQ(values_of(load(npy(literal("|b1", "(3,)"), {0, 1, 2}))), (Values{0, 1, 1}));
}

TEST_F(Npy, WidensFloat16Exactly) {
  const Block block = load(
      npy(literal("<f2", "(5,)"), items<std::uint16_t>({0x3c00, 0x8001, 0x7bff, 0x7c00, 0x7e00})));
  EXPECT_EQ(block.element, Element::float32);
  EXPECT_EQ(values_of(block.slice({0, 4})), (Values{1, -0x1p-24, 65504, HUGE_VAL}));
  EXPECT_TRUE(std::isnan(values_of(block).back()));
}

TEST_F(Npy, NamesTheUint64ThatDoesNotFit) {
  const std::string data = items<std::uint64_t>({INT64_MAX, 2, UINT64_MAX, 4});
  EXPECT_EQ(values_of<std::int64_t>(load(npy(literal("<u8", "(2,)"), data)))[0], INT64_MAX);
  const MatrixFile file = open_matrix(folder.write("b", npy(literal("<u8", "(2, 2)"), data)));
  EXPECT_TRUE(fails_with<InputError>(file.load, {"row 2, column 1", "18446744073709551615"}));
}

TEST_F(Npy, ReadsEveryVersionAndSpelling) {
  const std::string header = R"({"shape":(2L,3L),u'fortran_order':True, "descr":"<f8"})";
  for (char version = 1; version <= 3; ++version) {
    const Block block = load(npy(header, items<double>({1, 4, 2, 5, 3, 6}), version));
    EXPECT_EQ(values_of(block), (Values{1, 2, 3, 4, 5, 6}));
  }
}

TEST_F(Npy, ServesNativeValuesUncopied) {
  for (const std::string dtype : {"<f8", "<f4", "<i8"}) {
    std::string header = literal(dtype, "(1, 2)");
    header.resize(118, ' ');
    const std::string content = npy(header, std::string(16, 0));
    const Bytes bytes(std::as_bytes(std::span(content)));
    EXPECT_EQ(open_npy("a", bytes).load()->read_all().values.data(), bytes.data() + 128);
  }
}

TEST_F(Npy, RefusesByName) {
  EXPECT_TRUE(refuses(npy(literal("<c16", "(0,)")), "complex"));
  EXPECT_TRUE(refuses(npy(literal("|O", "(0,)")), "pickled objects"));
  EXPECT_TRUE(refuses(npy(literal("<U3", "(0,)")), "strings"));
  EXPECT_TRUE(refuses(npy(literal("<M8[s]", "(0,)")), "dates"));
  EXPECT_TRUE(refuses(npy(literal("<i3", "(0,)")), "unknown"));
  EXPECT_TRUE(refuses(npy("{'descr': [('x', '<f8')]}"), "structured"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "()")), "0-D"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "(1, 1, 1)")), "3-D"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "(0, 2147483648)")), "above the limit"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "(18446744073709551616,)")), "64 bits"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "(2147483647, 2147483647)")), "truncated"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "(-1,)")), "damaged"));
  EXPECT_TRUE(refuses(npy("{'descr': '<f8'}"), "lacks"));
  EXPECT_TRUE(refuses(npy("{'descr': '<f8"), "damaged"));
  EXPECT_TRUE(refuses(npy(literal("<f8", "(0,)"), "", 4), "version 4.0"));
}

TEST_F(Npy, RefusesEveryTruncation) {
  const std::string whole = npy(literal("<f8", "(2,)"), items<double>({1, 2}));
  for (std::size_t size = 6; size < whole.size(); ++size) {
    EXPECT_TRUE(refuses(whole.substr(0, size), "truncated")) << size;
  }
}

TEST_F(Npy, WritesTheBytesThatNumPyDoes) {
  OutputFile file(folder.path("a.npy"));
  write_matrix(file, MatrixFormat::npy, dense_block<double>(1, 2, {1, 2}), true);
  file.commit();
  std::string header = literal("<f8", "(2,)");
  header.resize(117, ' ');
  EXPECT_EQ(read_file(file.path()), npy(header + "\n", items<double>({1, 2})));
  EXPECT_TRUE(open_matrix(file.path()).one_dimensional);
  EXPECT_EQ(open_matrix(file.path()).shape, (Shape{2, 1}));
}

TEST_F(Npy, RefusesToWriteAHugeSparseMatrix) {
  SparseRows<double> rows;
  rows.offsets.resize(1'000'001);
  const Block matrix = std::move(rows).finish(1'000'000'000);
  for (const std::string& path : {folder.path("a.npy"), std::string("/dev/null")}) {
    OutputFile file(path);
    EXPECT_TRUE(fails_with<InputError>(
        [&] { write_matrix(file, MatrixFormat::npy, matrix, false); }, {path, "8 PB", ".mtx"}));
  }
}

}  // namespace
}  // namespace firstk::test
