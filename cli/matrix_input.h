#pragma once

#include <string>
#include <utility>

#include "cli/command.h"
#include "lib/io/matrix_file.h"
#include "master/matmul/factor.h"

namespace firstk::cli {

/// A factor as the command line names it.
struct Input {
  std::string path;
  bool transpose = false;
};

inline void add_transpose_options(std::vector<Option>& options, Input& a, Input& b) {
  options.insert(options.end(), {
                                    {"--transpose-a", "", &a.transpose, "Use the transpose of A"},
                                    {"--transpose-b", "", &b.transpose, "Use the transpose of B"},
                                });
}

struct OpenInput : Input {
  enum class Side : std::uint8_t { left, right };

  OpenInput(const Input& input, Side side) : Input(input), file(open_matrix(path)) {
    // As in NumPy, a 1-D array is a row on the left and a column on the right, transposed or not.
    if (file.one_dimensional) transpose = side == Side::left;
  }

  [[nodiscard]] Shape shape() const {
    Shape shape = file.shape;
    if (transpose) std::swap(shape.rows, shape.cols);
    return shape;
  }

  [[nodiscard]] std::string name() const {
    if (file.one_dimensional) return "the 1-D " + path;
    return transpose ? "the transpose of " + path : path;
  }

  /// Lets go of the file, whose text may be large.
  Factor load() {
    const Source source = std::exchange(file.load, nullptr)();
    return {transpose ? source->transposed() : source, path, transpose};
  }

  MatrixFile file;
};

}  // namespace firstk::cli
