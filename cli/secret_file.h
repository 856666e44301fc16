#pragma once

#include <string>

#include "cli/command.h"

namespace firstk::cli {

Option secret_file_option(std::string& path);

/// The file's content without the white space around it. Empty for an empty path.
/// Throws InputError.
std::string read_secret(const std::string& path);

}  // namespace firstk::cli
