#include <fmt/core.h>

#include <charconv>
#include <type_traits>
#include <vector>

#include "lib/io/mtx.h"

namespace firstk {
namespace {

class NumberWriter {
 public:
  explicit NumberWriter(OutputFile& file) : file_(&file), buffer_(std::size_t{1} << 18U) {}

  /// Writes the fewest digits that read back as the same number.
  template <class T>
  void put(T number, char separator) {
    constexpr std::size_t longest_number = 32;
    if (buffer_.size() - used_ <= longest_number) flush();
    // Readers parse into float64, where a float32's own shortest digits mean another number.
    using Wide = std::conditional_t<std::is_same_v<T, float>, double, T>;
    char* first = &buffer_[used_];
    char* last = std::to_chars(first, first + longest_number, static_cast<Wide>(number)).ptr;
    *last = separator;
    used_ += static_cast<std::size_t>(last - first) + 1;
  }

  void flush() {
    file_->write(std::string_view(buffer_.data(), used_));
    used_ = 0;
  }

 private:
  OutputFile* file_;
  std::vector<char> buffer_;
  std::size_t used_ = 0;
};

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
