#include "lib/io/matrix_file.h"

#include "lib/base/fail.h"
#include "lib/io/common/input_file.h"
#include "lib/io/common/signature.h"
#include "lib/io/common/stacked_matrix.h"
#include "lib/io/common/text.h"
#include "lib/io/common/text_data.h"
#include "lib/io/mtx/mtx.h"
#include "lib/io/numpy/npy.h"
#include "lib/io/numpy/npz.h"
#include "lib/io/table/csv_writer.h"
#include "lib/io/table/dialect.h"

namespace firstk {
namespace {

bool is_matrix(const Content& content) {
  return content.above.bytes == 0 && !content.is_parquet && !is_plain_text(content.bytes);
}

MatrixFile open_part(const Content& content, std::string_view usual_member) {
  const Signature signature = signature_of(as_text(content.bytes));
  if (signature == Signature::zip) return open_npz(content, usual_member);
  return (signature == Signature::npy ? open_npy : open_mtx)(content.name, content.bytes);
}

}  // namespace

bool is_matrix_file(const InputParts& parts) {
  const bool first = is_matrix(parts.front());
  for (const Content& part : parts) {
    if (is_matrix(part) == first && part.is_parquet == parts.front().is_parquet) continue;
    fail<InputError>("{} and {} are in different formats; give only the parts of one input",
                     parts.front().name, part.name);
  }
  return first;
}

MatrixFile open_matrix(const InputParts& parts, std::string_view usual_member) {
  std::vector<MatrixFile> files;
  for (const Content& part : parts) files.push_back(open_part(part, usual_member));
  return files.size() == 1 ? files.front() : stack_matrices(parts, std::move(files));
}

MatrixFile open_matrix(const std::string& path, const ReadOptions& options) {
  InputParts parts = load_input(path, options);
  if (is_matrix_file(parts)) {
    refuse_idle_options(name_of(parts), {.ignore = options.ignore}, DataFormat::matrix);
    return open_matrix(parts);
  }
  LabelledData data =
      read_parts(std::move(parts), {.options = options, .unlabelled = true, .of_a_factor = true});
  return {.shape = data.features->shape(),
          .load = [source = data.features] { return source; },
          .warnings = std::move(data.warnings),
          .guesses = std::move(data.guesses)};
}

MatrixFormat format_of_output(const std::string& path) {
  const std::string name = lower_case(path);
  if (name.ends_with(".npy")) return MatrixFormat::npy;
  if (name.ends_with(".npz")) return MatrixFormat::npz;
  if (name.ends_with(".mtx")) return MatrixFormat::matrix_market;
  if (name.ends_with(".csv")) return MatrixFormat::csv;
  fail<InputError>(
      "{}: the extension names no output format; end the name with .npy, .npz, .mtx or .csv", path);
}

void require_room(const OutputFile& file, MatrixFormat format, const Shape& shape) {
  constexpr std::size_t shortest_csv_entry = 2;
  constexpr std::uint64_t stream_limit = 1'000'000'000'000;
  if (format != MatrixFormat::npy && format != MatrixFormat::csv) return;
  const bool npy = format == MatrixFormat::npy;
  if (!npy && (shape.rows == 0 || shape.cols == 0)) {
    fail<InputError>("cannot write {}: CSV cannot hold a {} x {} matrix; write it as .npy",
                     file.path(), shape.rows, shape.cols);
  }
  const std::optional<std::uint64_t> space = file.free_space();
  const auto room = static_cast<double>(space.value_or(stream_limit));
  const double size = static_cast<double>(shape.rows * shape.cols) *
                      static_cast<double>(npy ? size_of(shape.element) : shortest_csv_entry);
  if (size <= room || (!space && !shape.sparse)) return;
  fail<InputError>(
      "cannot write {}: as {} the {}{} x {} matrix takes {}{}, but the {} is {}; {}", file.path(),
      npy ? ".npy" : ".csv", shape.sparse ? "sparse " : "", shape.rows, shape.cols,
      npy ? "" : "over ", describe_bytes(size), space ? "free space" : "limit",
      describe_bytes(room),
      shape.sparse ? "write it as .mtx or .npz" : "free some space or write to another disk");
}

void write_matrix(OutputFile& file, MatrixFormat format, const Block& matrix,
                  bool one_dimensional) {
  if (matrix.sparse) require_room(file, format, matrix);
  const bool flat = one_dimensional && (matrix.rows == 1 || matrix.cols == 1);
  switch (format) {
    case MatrixFormat::npy:
      return write_npy(file, matrix, flat);
    case MatrixFormat::npz:
      return write_npz(file, matrix);
    case MatrixFormat::matrix_market:
      return write_mtx(file, matrix);
    case MatrixFormat::csv:
      return write_csv(file, matrix, flat);
  }
}

}  // namespace firstk
