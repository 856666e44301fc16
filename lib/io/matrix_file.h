#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "firstk/data_format.h"
#include "lib/io/common/content.h"
#include "lib/io/common/output_file.h"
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
  /// See LabelledData. Only a table or LIBSVM has guesses. It has no header, and has been read
  /// whole.
  std::vector<std::string> warnings;
  std::vector<std::string> guesses;
  /// Whether each part is the array X of a .npz file that has an array y too.
  bool has_labels = false;
  /// Whether it is a .npy file of bools.
  bool boolean = false;
};

/// Recognises the format from the content. The options are for a table or LIBSVM, whose labels are
/// left out. Throws InputError.
MatrixFile open_matrix(const std::string& path, const ReadOptions& options = {});

/// Whether the parts are .npy, .npz or Matrix Market files. Throws InputError where only some are.
bool is_matrix_file(const InputParts& parts);

/// For such parts. See open_npz for the member.
MatrixFile open_matrix(const InputParts& parts, std::string_view usual_member = {});

enum class MatrixFormat : std::uint8_t { npy, npz, matrix_market, csv };

/// The format that the path's extension names. Throws InputError where it names none.
MatrixFormat format_of_output(const std::string& path);

/// Throws InputError where the shape alone shows that the file has no room for the matrix.
void require_room(const OutputFile& file, MatrixFormat format, const Shape& shape);

/// Leaves committing the file to the caller. `one_dimensional` writes a single row or column as
/// a 1-D array, where the format has those.
void write_matrix(OutputFile& file, MatrixFormat format, const Block& matrix, bool one_dimensional);

}  // namespace firstk
