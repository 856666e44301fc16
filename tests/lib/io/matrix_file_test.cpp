#include <gtest/gtest.h>

#include <cmath>

#include "firstk/error.h"
#include "lib/base/random.h"
#include "tests/lib/io/values.h"
#include "tests/support/errors.h"
#include "tests/support/files.h"

namespace firstk::test {
namespace {

template <class T>
Block random_matrix(std::size_t rows, std::size_t cols, bool sparse) {
  Random random{rows, cols};
  std::vector<T> values(rows * cols);
  for (T& value : values) {
    if (sparse && random.below(10) != 0) continue;
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(random.next());
    } else {
      value = static_cast<T>(random.gaussian() * std::exp(10 * random.gaussian()));
    }
  }
  const Block block = dense_block(rows, cols, std::move(values));
  return sparse ? to_sparse(block) : block;
}

template <class T>
void expect_round_trip(const Block& matrix, const std::string& path) {
  const MatrixFormat format = format_of_output(path);
  OutputFile file(path);
  write_matrix(file, format, matrix, false);
  file.commit();

  Shape expected = matrix;
  if (format == MatrixFormat::npy) {
    expected.sparse = false;
  } else if (format == MatrixFormat::npz) {
    expected.sparse = true;
  } else if (format == MatrixFormat::csv) {
    expected = {matrix.rows, matrix.cols};
  } else if (expected.element == Element::float32) {
    expected.element = Element::float64;
  }
  const Block loaded = load_matrix(path);
  EXPECT_EQ(open_matrix(path).shape, expected);
  EXPECT_EQ(Shape(loaded), expected);
  EXPECT_TRUE(loaded.well_formed());
  using Wide = std::conditional_t<std::is_integral_v<T>, T, double>;
  EXPECT_TRUE(values_of<Wide>(loaded) == values_of<Wide>(matrix));
}

TEST(MatrixFile, RoundTripsAreExact) {
  const TempFolder folder;
  // The last shape overflows the buffers of the writers.
  const std::vector<Shape> shapes{{0, 0}, {0, 3}, {3, 0}, {1, 1}, {7, 1}, {53, 61}, {2, 140'000}};
  for (const Shape& shape : shapes) {
    for (const bool sparse : {false, true}) {
      for (const char* name : {"a.npy", "a.npz", "a.mtx", "a.csv"}) {
        const bool csv = format_of_output(name) == MatrixFormat::csv;
        if (csv && shape.rows * shape.cols == 0) continue;
        SCOPED_TRACE(testing::Message() << name << ' ' << shape.rows << 'x' << shape.cols
                                        << (sparse ? " sparse" : " dense"));
        const auto check = [&]<class T>(T) {
          expect_round_trip<T>(random_matrix<T>(shape.rows, shape.cols, sparse), folder.path(name));
        };
        check(double{});
        check(float{});
        // A table is read as float64.
        if (!csv) check(std::int64_t{});
      }
    }
  }
}

TEST(MatrixFile, SaysWhatAnUnreadFormatLooksLike) {
  TempFolder folder;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "empty"},
      {"\x01\x02", "binary"},
      {"\x89HDF\r\n\x1A", "HDF5"},
      {"PAR1\x15", "Parquet"},
      {"2 2 1\n1 1 1\n", "banner"},
      {"%%MatrixMarket\xC2\xA0matrix coordinate real general\n2 2 1\n1 1 1\n", "line 1"},
  };
  for (const auto& [content, name] : cases) {
    const std::string path = folder.write("a.mtx", content);
    EXPECT_TRUE(fails_with<InputError>([&] { open_matrix(path); }, {path, name}));
  }
}

TEST(MatrixFile, TheExtensionNamesTheOutputFormat) {
  EXPECT_EQ(format_of_output("a.mtx/c.NPY"), MatrixFormat::npy);
  EXPECT_EQ(format_of_output("c.Mtx"), MatrixFormat::matrix_market);
  for (const char* path : {"c", "c.txt", "c.mtx.gz", "npy"}) {
    EXPECT_TRUE(fails_with<InputError>([&] { format_of_output(path); }, {path, ".mtx or .csv"}));
  }
}

}  // namespace
}  // namespace firstk::test
