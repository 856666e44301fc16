#pragma once

#include <functional>
#include <string>

#include "lib/io/output_file.h"
#include "lib/matrix/row_source.h"

namespace firstk {

/// A matrix file of which only the header has been read, so that shapes can be checked before
/// any long work.
struct MatrixFile {
  Shape shape;
  /// A 1-D array. Its shape is that of a column.
  bool one_dimensional = false;
  /// Maps or parses the values. Throws InputError. NaN and infinity are passed on as they are.
  std::function<Source()> load;
};

/// Recognises the format from the content. Throws InputError.
MatrixFile open_matrix(const std::string& path);
/// For a file that is already in memory, since a pipe can be read only once.
MatrixFile open_matrix(const std::string& path, const Bytes& content);

/// Whether the content starts as a .npy or Matrix Market file does.
bool is_matrix_file(const Bytes& content);

enum class MatrixFormat : std::uint8_t { npy, matrix_market };

/// The format that the path's extension names. Throws InputError where it names none.
MatrixFormat format_of_output(const std::string& path);

/// Throws InputError where the shape alone shows that the file has no room for the matrix.
void require_room(const OutputFile& file, MatrixFormat format, const Shape& shape);

/// Leaves committing the file to the caller. `one_dimensional` writes a single row or column as
/// a 1-D array, where the format has those.
void write_matrix(OutputFile& file, MatrixFormat format, const Block& matrix, bool one_dimensional);

}  // namespace firstk
