#pragma once

#include <string>
#include <string_view>

#include "lib/io/matrix_file.h"

namespace firstk {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// `content` must start with the magic string. `path` is for messages.
MatrixFile open_npy(const std::string& path, const Bytes& content);

/// All that comes before the items. `shape` is what stands between its brackets.
std::string npy_header(std::string_view dtype, std::string_view shape);
/// Such as "<f8".
std::string npy_dtype_of(Element element);

/// `one_dimensional` needs a single row or column.
void write_npy(OutputFile& file, const Block& matrix, bool one_dimensional);

}  // namespace firstk
