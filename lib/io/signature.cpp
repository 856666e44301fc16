#include "lib/io/signature.h"

#include <algorithm>
#include <array>

namespace firstk {
namespace {

struct Signature {
  std::string_view start;
  std::string_view name;
  std::string_view remedy;
};

constexpr std::string_view decompress = "decompress it first";
constexpr std::string_view convert = "convert it first";
constexpr std::string_view recode = "save it as ASCII or UTF-8";

constexpr std::array signatures{
    Signature{"\x1F\x8B", "gzip data", decompress},
    Signature{"BZh", "bzip2 data", decompress},
    Signature{"\xFD\x37zXZ", "xz data", decompress},
    Signature{"\x28\xB5\x2F\xFD", "zstd data", decompress},
    Signature{"PK\x03\x04", "a zip or .npz archive", "save the matrix in it on its own"},
    Signature{"\x89HDF", "an HDF5 file", convert},
    Signature{"MATLAB", "a MATLAB file", convert},
    Signature{"PAR1", "a Parquet file", convert},
    Signature{"\xFF\xFE", "UTF-16 text", recode},
    Signature{"\xFE\xFF", "UTF-16 text", recode},
};

bool is_control(unsigned char letter) { return letter < '\t' || (letter > '\r' && letter < ' '); }
bool is_printable(char letter) { return letter >= ' ' && letter <= '~'; }

}  // namespace

std::optional<ForeignFormat> identify_foreign(std::string_view content) {
  if (content.empty()) return ForeignFormat{"an empty file", "check what wrote it"};
  const bool binary = std::ranges::any_of(content.substr(0, 1024), is_control);
  for (const Signature& signature : signatures) {
    // A table's first column may well be called PAR1.
    if (!binary && std::ranges::all_of(signature.start, is_printable)) continue;
    if (content.starts_with(signature.start))
      return ForeignFormat{signature.name, signature.remedy};
  }
  if (binary) return ForeignFormat{"binary data of an unknown format", convert};
  return std::nullopt;
}

}  // namespace firstk
