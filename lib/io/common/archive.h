#pragma once

#include <string>
#include <vector>

#include "lib/base/bytes.h"

namespace firstk {

// What libarchive does for us. All throw InputError for data that is cut short or damaged.

/// bzip2, xz or zstd.
Bytes decompress(const std::string& name, const Bytes& content);

/// The files in a zip or tar archive, without hidden ones.
std::vector<std::string> list_members(const std::string& name, const Bytes& archive);

/// One of those.
Bytes extract_member(const std::string& name, const Bytes& archive, const std::string& member);

class OutputFile;

struct ZipMember {
  std::string name;
  /// Its content, in pieces.
  std::vector<Bytes> pieces;
};

/// Uncompressed, and without dates, so that equal members give equal files. Throws RunError.
void write_zip(OutputFile& file, const std::vector<ZipMember>& members);

}  // namespace firstk
