#include <algorithm>
#include <bit>
#include <vector>

#include "lib/base/fail.h"
#include "lib/io/npy.h"

namespace firstk {
namespace {

// Version 1.0: the magic string, the version, a 16-bit length, and a padded Python literal.
std::string header_of(const Shape& shape, bool one_dimensional) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t prefix_size = npy_magic.size() + 4;
  const bool flat = one_dimensional && (shape.rows == 1 || shape.cols == 1);
  std::string literal = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}",
      std::endian::native == std::endian::little ? '<' : '>',
      with_type(shape.element,
                []<class T>(T) {
                  return std::is_unsigned_v<T> ? 'u' : std::is_integral_v<T> ? 'i' : 'f';
                }),
      size_of(shape.element),
      flat ? fmt::format("{},", shape.rows * shape.cols)
           : fmt::format("{}, {}", shape.rows, shape.cols));
  literal.append(alignment - 1 - ((prefix_size + literal.size()) % alignment), ' ');
  literal += '\n';

  std::string header(npy_magic);
  header +=
      {1, 0, static_cast<char>(literal.size() % 256), static_cast<char>(literal.size() / 256)};
  return header + literal;
}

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

void require_room_for_npy(const OutputFile& file, const Shape& shape) {
  constexpr std::uint64_t stream_limit = 1'000'000'000'000;
  const std::optional<std::uint64_t> space = file.free_space();
  const auto room = static_cast<double>(space.value_or(stream_limit));
  const double size =
      static_cast<double>(shape.rows * shape.cols) * static_cast<double>(size_of(shape.element));
  if (size <= room || (!space && !shape.sparse)) return;
  if (!shape.sparse) {
    fail<InputError>(
        "cannot write {}: the {} x {} matrix takes {}, but the free space is {}; free some space "
        "or write to another disk",
        file.path(), shape.rows, shape.cols, describe_bytes(size), describe_bytes(room));
  }
  fail<InputError>(
      "cannot write {}: as .npy the sparse {} x {} matrix takes {}, but {} is {}; write it as .mtx",
      file.path(), shape.rows, shape.cols, describe_bytes(size),
      space ? "the free space" : "the limit", describe_bytes(room));
}

void write_npy(OutputFile& file, const Block& matrix, bool one_dimensional) {
  if (matrix.sparse) require_room_for_npy(file, matrix);
  file.write(header_of(matrix, one_dimensional));
  if (matrix.sparse) {
    with_type(matrix.element, [&]<class T>(T) { write_as_dense<T>(file, matrix); });
  } else {
    file.write(matrix.values.view());
  }
}

}  // namespace firstk
