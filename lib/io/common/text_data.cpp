#include "lib/io/common/text_data.h"

#include <filesystem>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/io/table/dialect.h"

namespace firstk {
namespace {

// Octave's text is a table only where it holds one variable, written out in rows and columns.
bool is_octave_but_no_table(std::string_view text) {
  const bool typed = text.starts_with("# name: ") && text.substr(0, 200).find("# type: ") < 200;
  if (!typed && !text.starts_with("# Created by Octave")) return false;
  const auto has = [&](std::string_view words) { return text.find(words) < text.size(); };
  const bool plain = has("# type: matrix") || has("# type: float matrix") || has("# type: scalar");
  return !plain || has("# ndims:") || text.find("# name:") != text.rfind("# name:");
}

DataFormat format_of(const TextFile& file, const ReadRequest& request) {
  const std::string& given = request.options.format;
  if (given == "table") return DataFormat::table;
  if (given == "libsvm") return DataFormat::libsvm;
  if (!given.empty()) fail<InputError>("@format is {}; give table or libsvm", excerpt(given));
  // Its sizes and indices would pass for three columns.
  if (lower_case(file.parts.front().path).ends_with(".mtx") || file.text.starts_with("%%") ||
      file.text.starts_with("%\n")) {
    fail<InputError>("{}: this has no %%MatrixMarket banner; add one, or give @format='table'",
                     file.path);
  }
  if (is_octave_but_no_table(file.text)) {
    fail<InputError>(
        "{}: this is an Octave file of a sparse or special matrix, or of several; save one with "
        "csvwrite(name, full(A))",
        file.path);
  }
  return is_libsvm(file.text, request) ? DataFormat::libsvm : DataFormat::table;
}

// The key of split=test or label=1 is in no column, and rows that differ in it may not belong
// together.
void warn_of_partitions(const TextFile& file, LabelledData& data) {
  const auto folder = std::filesystem::path(file.parts.front().path).parent_path();
  for (const TextFile::Part& part : file.parts) {
    const auto other = std::filesystem::path(part.path).parent_path();
    if (other == folder || other.filename().string().find('=') == std::string::npos) continue;
    return data.warnings.push_back(
        fmt::format("{} and {} are read as one, and the key in their names is no column; name one "
                    "to keep them apart",
                    folder.string(), other.string()));
  }
}

}  // namespace

std::vector<std::string> ReadRequest::named_columns() const {
  std::vector<std::string> names{options.label, options.weights, options.offset, options.exposure};
  for (const auto* more : {&options.ignore, &options.categorical, &keep})
    names.insert(names.end(), more->begin(), more->end());
  std::erase_if(names, [](const std::string& name) { return name.empty() || parse_real(name); });
  if (!training())
    names.insert(names.end(), layout->column_names.begin(), layout->column_names.end());
  return names;
}

LabelledData read_text_data(InputParts parts, const ReadRequest& request) {
  TextFile file = open_text(std::move(parts));
  file.is_whole = request.input_name.empty();
  file.rows_of_head = request.rows_of_head;
  file.has_text_labels = request.has_text_labels;
  file.label_range = request.label_range;
  if (!file.is_whole) file.path = request.input_name;
  const DataFormat format = format_of(file, request);
  refuse_idle_options(file.path, request.options, format);
  // Its rows have no width that would show a cut.
  if (format == DataFormat::libsvm) file.require_whole_lines();
  LabelledData data = (format == DataFormat::table ? read_table : read_libsvm)(file, request);
  warn_of_partitions(file, data);
  return data;
}

}  // namespace firstk
