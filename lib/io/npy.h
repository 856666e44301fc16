#pragma once

#include <string>
#include <string_view>

#include "lib/io/matrix_file.h"

namespace firstk {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// `content` must start with the magic string. `path` is for messages.
MatrixFile open_npy(const std::string& path, const Bytes& content);

void write_npy(OutputFile& file, const Block& matrix, bool one_dimensional);

}  // namespace firstk
