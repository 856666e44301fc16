#include "lib/io/common/signature.h"

#include <algorithm>
#include <array>

#include "lib/base/fail.h"
#include "lib/io/numpy/npy.h"

namespace firstk {
namespace {

struct Known {
  std::string_view start;
  Signature signature;
};

constexpr std::array known_kinds{
    Known{npy_magic, Signature::npy},           Known{"\x1F\x8B", Signature::gzip},
    Known{"\xFD\x37zXZ", Signature::xz},        Known{"\x28\xB5\x2F\xFD", Signature::zstd},
    Known{"\x50\x2A\x4D\x18", Signature::zstd},  // pzstd starts with a frame to skip.
    Known{"PK\x03\x04", Signature::zip},        Known{"PK\x05\x06", Signature::zip},
};

struct Foreign {
  std::string_view start;
  std::string_view name;
  std::string_view remedy;
};

constexpr std::string_view convert = "save the data as CSV, Parquet, .npy or .npz";
constexpr std::string_view repack = "unpack it, or compress with gzip, bzip2, xz or zstd";

constexpr std::array foreign{
    Foreign{"\x89HDF", "an HDF5 file", convert},
    Foreign{"MATLAB", "a MATLAB file", convert},
    Foreign{"PAR1", "a Parquet file", "give it by its own path, unpacked, and as the data"},
    Foreign{"ARROW1", "an Arrow or Feather file", convert},
    Foreign{"SQLite format", "an SQLite database", convert},
    Foreign{"\xD0\xCF\x11\xE0", "an Excel workbook", convert},
    Foreign{"\x80\x02", "pickled data", convert},
    Foreign{"\x80\x03", "pickled data", convert},
    Foreign{"\x80\x04", "pickled data", convert},
    Foreign{"\x80\x05", "pickled data", convert},
    Foreign{"7z\xBC\xAF", "a 7-Zip archive", repack},
    Foreign{"Rar!\x1A", "a RAR archive", repack},
    Foreign{"\x04\x22\x4D\x18", "LZ4 data", repack},
};

bool is_control(unsigned char letter) { return letter < '\t' || (letter > '\r' && letter < ' '); }

bool is_binary(std::string_view content) {
  return std::ranges::any_of(content.substr(0, signature_bytes), is_control);
}

}  // namespace

Signature signature_of(std::string_view content) {
  for (const Known& each : known_kinds) {
    if (content.starts_with(each.start)) return each.signature;
  }
  // A table's first column may well start with BZh.
  if (content.starts_with("BZh") && content.size() >= 7 &&
      (content.substr(4, 3) == "1AY" || content.substr(4, 3) == "\x17rE")) {
    return Signature::bzip2;
  }
  constexpr std::size_t tar_magic_at = 257;
  const bool tar = content.size() > tar_magic_at && content.substr(tar_magic_at, 5) == "ustar";
  return tar && is_binary(content) ? Signature::tar : Signature::plain;
}

bool is_parquet(std::string_view content) {
  return content.starts_with("PAR1") && is_binary(content);
}

void refuse_foreign(const std::string& name, std::string_view content) {
  if (content.empty()) fail<InputError>("{}: this is an empty file; check what wrote it", name);
  if (signature_of(content) != Signature::plain || !is_binary(content)) return;
  for (const Foreign& format : foreign) {
    if (!content.starts_with(format.start)) continue;
    fail<InputError>("{}: this looks like {}, which cannot be read as data; {}", name, format.name,
                     format.remedy);
  }
  fail<InputError>(
      "{}, line {}: a control character makes this look like binary data; if it is text, remove "
      "that, or name the encoding, as in @encoding='UTF-16'",
      name, 1 + std::count(content.begin(), std::ranges::find_if(content, is_control), '\n'));
}

}  // namespace firstk
