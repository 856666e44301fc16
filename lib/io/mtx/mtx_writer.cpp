#include <fmt/format.h>

#include "lib/io/common/number_writer.h"
#include "lib/io/mtx/mtx.h"

namespace firstk {
namespace {

template <class T>
void write_coordinates(NumberWriter& out, const Block& matrix) {
  out.put(matrix.rows, ' ');
  out.put(matrix.cols, ' ');
  out.put(matrix.entries(), '\n');
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    const Row<T> row = matrix.row<T>(i);
    for (std::size_t e = 0; e < row.values.size(); ++e) {
      out.put(i + 1, ' ');
      out.put(row.column(e) + 1, ' ');
      out.put(row.values[e], '\n');
    }
  }
}

template <class T>
void write_array(NumberWriter& out, const Block& matrix) {
  out.put(matrix.rows, ' ');
  out.put(matrix.cols, '\n');
  const auto values = matrix.values.as<T>();
  for (std::size_t j = 0; j < matrix.cols; ++j) {
    for (std::size_t i = 0; i < matrix.rows; ++i) out.put(values[(i * matrix.cols) + j], '\n');
  }
}

}  // namespace

void write_mtx(OutputFile& file, const Block& matrix) {
  file.write(fmt::format("%%MatrixMarket matrix {} {} general\n",
                         matrix.sparse ? "coordinate" : "array",
                         matrix.element >= Element::int64 ? "integer" : "real"));
  NumberWriter out(file);
  with_type(matrix.element, [&]<class T>(T) {
    if (matrix.sparse) {
      write_coordinates<T>(out, matrix);
    } else {
      write_array<T>(out, matrix);
    }
  });
  out.flush();
}

}  // namespace firstk
