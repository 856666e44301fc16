#include "lib/io/labelled_data.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/categories/feature_map.h"
#include "lib/io/common/input_paths.h"
#include "lib/io/common/size_limits.h"
#include "lib/io/common/text_data.h"
#include "lib/io/libsvm/side_files.h"
#include "lib/io/matrix_file.h"
#include "lib/io/supplier/parquet.h"
#include "lib/io/table/dialect.h"

namespace firstk {
namespace {

LabelledData read_matrix(InputParts parts, const ReadRequest& request) {
  const std::string path = name_of(parts);
  const MatrixFile matrix = open_matrix(parts, "X");
  const bool own_labels = request.options.labels.empty() && matrix.has_labels;
  if (request.of_a_factor && matrix.one_dimensional)
    fail<InputError>("{}: workers cannot read a 1-D factor; give @read_on='master'", path);
  if (request.training() && !request.unlabelled && request.options.labels.empty() && !own_labels) {
    fail<InputError>("{}: a matrix file holds no labels; name a file of them with @labels", path);
  }
  refuse_idle_options(path, request.options, DataFormat::matrix);
  if (!request.training() && matrix.shape.cols != request.features) {
    fail<InputError>(
        "{}: the matrix is {} x {}, but the model has {} features; give one column for each", path,
        matrix.shape.rows, matrix.shape.cols, request.features);
  }
  LabelledData data;
  data.name = path;
  data.features = matrix.load();
  if (request.training() && !request.of_a_factor &&
      matrix.shape.cols > dimension_allowed_for(data.features->entries())) {
    fail<InputError>(
        "{}: {} features are above the limit of {}, or {} for each entry; correct the size, or "
        "number them without gaps",
        path, matrix.shape.cols, dimension_always_allowed, dimension_per_entry);
  }
  data.guesses.push_back(
      fmt::format("{}: a matrix file{}", path, own_labels ? ", with X and y" : ""));
  if (own_labels) {
    for (Content& part : parts) part.member.clear();
    read_labels(std::move(parts), request.label_range, data);
  }
  return data;
}

}  // namespace

// A shell puts 10 before 2, and a pattern of ours does not.
void check_order_of_parts(const std::string& path, const ReadOptions& options) {
  std::vector<std::string> names{path};
  names.insert(names.end(), options.parts.begin(), options.parts.end());
  if (std::ranges::is_sorted(names, precedes_by_number)) return;
  for (const std::string& side : {options.labels, options.weights}) {
    if (side.empty() || !names_input(side) || resolve_input(side).files.size() == 1) continue;
    fail<InputError>(
        "the parts of {} come in the order of their numbers, and those of the data do not; "
        "name the data by a pattern in quotes too",
        side);
  }
}

LabelledData read_parts(InputParts parts, const ReadRequest& request) {
  const auto read = is_matrix_file(parts) ? read_matrix : read_text_data;
  if (parts.front().is_parquet) return read_parquet(parts, request);
  return read(std::move(parts), request);
}

void read_side_files(const ReadOptions& options, LabelRange label_range, LabelledData& data) {
  const ReadOptions side{.encoding = options.encoding};
  if (!options.labels.empty()) read_labels(load_input(options.labels, side), label_range, data);
  if (!options.weights.empty() && std::ranges::count(data.layout.column_roles, "weight") == 0) {
    read_weights(load_input(options.weights, side), data);
  }
}

void check_training_shape(const std::string& name, const Shape& shape) {
  if (shape.rows > 0 && shape.cols > 0) return;
  fail<InputError>("{}: there are no {} to train on; check what wrote the file", name,
                   shape.rows == 0 ? "rows" : "features");
}

void report_dropped_rows(const std::string& place, std::size_t file_rows, std::size_t kept,
                         std::vector<std::string>& warnings) {
  if (file_rows <= kept) return;
  if (kept == 0) {
    fail<InputError>("{}: every row lacks a value; leave out the emptiest columns with @ignore",
                     place);
  }
  warnings.push_back(fmt::format("{}: dropped {} of {} rows for a missing value", place,
                                 file_rows - kept, file_rows));
}

namespace {

// Only a table can name its columns, or hold text.
void require_table(const LabelledData& data, const ReadRequest& request) {
  if (data.layout.format == "table") return;
  if (!request.keep.empty())
    fail<InputError>("{}: @keep applies only to tables; leave the option out", data.name);
  if (!has_offsets(*request.layout) && !FeatureMap(*request.layout).has_categories()) return;
  fail<InputError>("{} is no table, and the model needs categories or an offset; give it a table",
                   data.name);
}

LabelledData read_data(const std::string& path, const ReadRequest& request) {
  const ReadOptions& options = request.options;
  check_order_of_parts(path, options);
  LabelledData data = read_parts(load_input(path, options), request);
  if (!request.training()) require_table(data, request);
  read_side_files(options, request.label_range, data);
  const Shape& shape = data.features->shape();
  if (shape.rows > max_dimension) {
    fail<InputError>("{}: {} rows are above the limit of {}; split the file", path, shape.rows,
                     max_dimension);
  }
  if (request.training()) {
    check_training_shape(path, shape);
    judge_categories(data.name, data.layout, shape.rows, data.warnings);
  }
  if (!data.weights.empty() && std::ranges::max(data.weights) == 0) {
    fail<InputError>("{}: every weight is 0; give some row a positive weight", path);
  }
  return data;
}

}  // namespace

LabelledData read_training_data(const std::string& path, const ReadOptions& options,
                                LabelRange label_range) {
  return read_data(path, {.options = options, .label_range = label_range});
}

LabelledData read_data_like(const std::string& path, const ReadOptions& options,
                            const DataLayout& layout, std::size_t features,
                            std::vector<std::string> keep) {
  if (!options.categorical.empty() || options.hash)
    fail<InputError>("the model decides the categories; leave out @categorical and @hash");
  return read_data(
      path, {.options = options, .layout = &layout, .features = features, .keep = std::move(keep)});
}

}  // namespace firstk
