#include "lib/io/matrix_file.h"

#include <string_view>

#include "lib/base/fail.h"
#include "lib/io/input_file.h"
#include "lib/io/mtx.h"
#include "lib/io/npy.h"
#include "lib/io/signature.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

// Only a guess, for the message.
ForeignFormat identify(std::string_view content) {
  if (const auto foreign = identify_foreign(content)) return *foreign;
  const std::string_view start = content.substr(0, 1024);
  const std::string_view line = start.substr(0, start.find('\n'));
  const bool table = !line.starts_with('%') && line.find_first_of(",;\t") != std::string_view::npos;
  return {table ? "a CSV table" : "text without a %%MatrixMarket banner", "convert it first"};
}

}  // namespace

bool is_matrix_file(const Bytes& content) {
  return as_text(content).starts_with(npy_magic) || has_mtx_banner(as_text(content));
}

MatrixFile open_matrix(const std::string& path) { return open_matrix(path, map_file(path)); }

MatrixFile open_matrix(const std::string& path, const Bytes& content) {
  const std::string_view text = as_text(content);
  if (text.starts_with(npy_magic)) return open_npy(path, content);
  if (has_mtx_banner(text)) return open_mtx(path, content);
  const ForeignFormat found = identify(text);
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
