#pragma once

#include <string>
#include <string_view>

#include "lib/base/bytes.h"

namespace firstk {

/// The whole content of a file, mapped read-only. What cannot be mapped, such as a pipe, is read
/// into memory, or past the memory budget into a spool file. Throws InputError. The file may be
/// replaced or removed meanwhile, but not shortened.
Bytes map_file(const std::string& path);

/// Throws the InputError that map_file would for a missing file, without opening it.
void require_readable(const std::string& path);

inline std::string_view as_text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace firstk
