#pragma once

#include <string>
#include <string_view>

#include "lib/io/matrix_file.h"

namespace firstk {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// `content` must start with the magic string. `path` is for messages.
MatrixFile open_npy(const std::string& path, const Bytes& content);

/// Throws InputError where the file has no room for such a matrix.
void require_room_for_npy(const OutputFile& file, const Shape& shape);

void write_npy(OutputFile& file, const Block& matrix, bool one_dimensional);

}  // namespace firstk
