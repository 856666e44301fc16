#include "lib/io/matrix_file.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "lib/base/fail.h"
#include "lib/io/input_file.h"
#include "lib/io/mtx.h"
#include "lib/io/npy.h"
#include "lib/io/text.h"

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

// Only a guess, for the message.
Signature identify(std::string_view content) {
  if (content.empty()) return {{}, "an empty file", "check what wrote it"};
  for (const Signature& signature : signatures) {
    if (content.starts_with(signature.start)) return signature;
  }
  const std::string_view start = content.substr(0, 1024);
  const bool binary = std::any_of(start.begin(), start.end(), [](unsigned char letter) {
    return letter < '\t' || (letter > '\r' && letter < ' ');
  });
  if (binary) return {{}, "binary data of an unknown format", convert};
  const std::string_view line = start.substr(0, start.find('\n'));
  if (!line.starts_with('%') && line.find_first_of(",;\t") != std::string_view::npos) {
    return {{}, "a CSV table", convert};
  }
  return {{}, "text without a %%MatrixMarket banner", convert};
}

}  // namespace

MatrixFile open_matrix(const std::string& path) {
  const Bytes content = map_file(path);
  const std::string_view text = as_text(content);
  if (text.starts_with(npy_magic)) return open_npy(path, content);
  if (has_mtx_banner(text)) return open_mtx(path, content);
  const Signature found = identify(text);
  fail<InputError>("{}: this looks like {}, but only .npy and Matrix Market files are read; {}",
                   path, found.name, found.remedy);
}

MatrixFormat format_of_output(const std::string& path) {
  const std::string name = lower_case(path);
  if (name.ends_with(".npy")) return MatrixFormat::npy;
  if (name.ends_with(".mtx")) return MatrixFormat::matrix_market;
  fail<InputError>("{}: the extension names no output format; end the name with .npy or .mtx",
                   path);
}

void require_room(const OutputFile& file, MatrixFormat format, const Shape& shape) {
  if (format == MatrixFormat::npy) require_room_for_npy(file, shape);
}

void write_matrix(OutputFile& file, MatrixFormat format, const Block& matrix,
                  bool one_dimensional) {
  if (format == MatrixFormat::npy) {
    write_npy(file, matrix, one_dimensional);
  } else {
    write_mtx(file, matrix);
  }
}

}  // namespace firstk
