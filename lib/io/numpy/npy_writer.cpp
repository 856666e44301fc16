#include <algorithm>
#include <bit>
#include <vector>

#include "lib/base/fail.h"
#include "lib/io/numpy/npy.h"

namespace firstk {
namespace {

// Slides a window over the values in row-major order, as even one dense row may not fit in memory.
template <class T>
void write_as_dense(OutputFile& file, const Block& matrix) {
  constexpr std::size_t window_size = std::size_t{1} << 17U;
  const std::size_t total = matrix.rows * matrix.cols;
  std::vector<T> window(std::min(window_size, total));
  std::size_t written = 0;
  const auto flush = [&] {
    const std::size_t count = std::min(window.size(), total - written);
    file.write(std::as_bytes(std::span(window).first(count)));
    std::fill(window.begin(), window.end(), T{});
    written += count;
  };
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const Row<T> row = matrix.row<T>(i);
    for (std::size_t e = 0; e < row.values.size(); ++e) {
      const std::size_t position = (i * matrix.cols) + row.columns[e];
      while (position >= written + window.size()) flush();
      window[position - written] = row.values[e];
    }
  }
  while (written < total) flush();
}

}  // namespace

// Version 1.0: the magic string, the version, a 16-bit length, and a padded Python literal.
std::string npy_header(std::string_view dtype, std::string_view shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix_size = npy_magic.size() + 4;
  std::string literal =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", dtype, shape);
  literal.append(alignment - 1 - ((prefix_size + literal.size()) % alignment), ' ');
  literal += '\n';
  std::string header(npy_magic);
  header +=
      {1, 0, static_cast<char>(literal.size() % 256), static_cast<char>(literal.size() / 256)};
  return header + literal;
}

std::string npy_dtype_of(Element element) {
  const char kind = with_type(element, []<class T>(T) {
    return std::is_unsigned_v<T> ? 'u' : std::is_integral_v<T> ? 'i' : 'f';
  });
  return fmt::format("{}{}{}", std::endian::native == std::endian::little ? '<' : '>', kind,
                     size_of(element));
}

void write_npy(OutputFile& file, const Block& matrix, bool one_dimensional) {
  file.write(npy_header(npy_dtype_of(matrix.element),
                        one_dimensional ? fmt::format("{},", matrix.rows * matrix.cols)
                                        : fmt::format("{}, {}", matrix.rows, matrix.cols)));
  if (matrix.sparse) {
    with_type(matrix.element, [&]<class T>(T) { write_as_dense<T>(file, matrix); });
  } else {
    file.write(matrix.values.view());
  }
}

}  // namespace firstk
