#pragma once

#include <string>
#include <string_view>

#include "lib/base/bytes.h"
#include "lib/io/common/byte_sink.h"

namespace firstk {

/// The whole content of a file, as `map_input` gives it. What is not mapped, such as a pipe or a
/// URL, is read into memory, or past the memory budget into a spool file. Throws InputError.
/// `watch` sees all of it first.
Bytes map_file(const std::string& path, const ByteSink::Watch& watch = nullptr);
Bytes map_standard_input(const ByteSink::Watch& watch);

/// At most so many of the first bytes of a regular file or a URL. Empty for anything else.
Bytes read_start(const std::string& path, std::size_t bytes);

/// Throws the InputError that map_file would for a missing file, without opening it.
void require_readable(const std::string& path);

inline std::string_view as_text(const Bytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

}  // namespace firstk
