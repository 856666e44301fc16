#pragma once

#include <string>

namespace firstk {

/// The file's text without the space around it; empty for an empty path. Throws InputError.
std::string read_secret(const std::string& path);

}  // namespace firstk
