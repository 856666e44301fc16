#include "lib/io/text_data.h"

#include "firstk/error.h"
#include "lib/base/fail.h"
#include "lib/io/dialect.h"
#include "lib/io/libsvm.h"
#include "lib/io/side_files.h"
#include "lib/io/table.h"
#include "lib/io/text.h"

namespace firstk {
namespace {

DataFormat format_of(const TextFile& file, const ReadRequest& request) {
  const std::string& given = request.options.format;
  if (given == "table") return DataFormat::table;
  if (given == "libsvm") return DataFormat::libsvm;
  if (!given.empty()) fail<InputError>("--format is {}; give table or libsvm", excerpt(given));
  // Its sizes and indices would pass for three columns.
  if (lower_case(file.parts.front().path).ends_with(".mtx") || file.text.starts_with("%%") ||
      file.text.starts_with("%\n")) {
    fail<InputError>("{}: this has no %%MatrixMarket banner; add one, or give --format table",
                     file.path);
  }
  return is_libsvm(file.text, request) ? DataFormat::libsvm : DataFormat::table;
}

}  // namespace

LabelledData read_text_data(InputParts parts, const ReadRequest& request) {
  const TextFile file = open_text(std::move(parts));
  const DataFormat format = format_of(file, request);
  refuse_idle_options(file.path, request.options, format);
  if (format == DataFormat::table) return read_table(file, request);

  // Its rows have no width that would show a cut.
  file.require_whole_lines();
  LabelledData data = read_libsvm(file, request);
  read_labels_file(request.options.labels, {}, data);
  read_weights_file(request.options.weights, {}, data);
  return data;
}

}  // namespace firstk
