#pragma once

#include <string>
#include <string_view>

#include "lib/io/matrix_file.h"

namespace firstk {

/// Whether the text opens as a Matrix Market file does.
bool has_mtx_banner(std::string_view text);

/// `content` must have the banner. `path` is for messages.
MatrixFile open_mtx(const std::string& path, const Bytes& content);

void write_mtx(OutputFile& file, const Block& matrix);

}  // namespace firstk
