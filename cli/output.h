#pragma once

#include <string>
#include <string_view>

#include "lib/io/common/output_file.h"

namespace firstk::cli {

/// An empty path stands for standard output. Throws InputError.
inline OutputFile open_output(const std::string& path) {
  return path.empty() ? OutputFile::standard_output() : OutputFile(path);
}

inline void write_whole(OutputFile file, std::string_view text) {
  file.write(text);
  file.commit();
}

/// To standard output. Throws RunError where that fails.
inline void print_result(std::string_view text) {
  write_whole(OutputFile::standard_output(), text);
}

}  // namespace firstk::cli
