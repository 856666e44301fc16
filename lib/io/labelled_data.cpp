#include "lib/io/labelled_data.h"

#include <algorithm>

#include "lib/base/fail.h"
#include "lib/io/input_file.h"
#include "lib/io/libsvm.h"
#include "lib/io/matrix_file.h"
#include "lib/io/side_files.h"
#include "lib/io/table.h"

namespace firstk {
namespace {

void refuse_table_options(const std::string& path, const ReadOptions& options,
                          std::string_view format) {
  const auto refuse = [&](std::string_view option) {
    fail<InputError>("{}: {} applies only to tables, and this is {}; leave the option out", path,
                     option, format);
  };
  if (!options.label.empty()) refuse("--label");
  if (!options.ignore.empty()) refuse("--ignore");
  if (options.drop_missing) refuse("--drop-missing");
}

LabelledData read_matrix(const std::string& path, const Bytes& content,
                         const ReadRequest& request) {
  const MatrixFile matrix = open_matrix(path, content);
  if (request.training() && request.options.labels.empty()) {
    fail<InputError>("{}: a matrix file holds no labels; name a file of them with --labels", path);
  }
  refuse_table_options(path, request.options, "a matrix file");
  if (!request.training() && matrix.shape.cols != request.features) {
    fail<InputError>(
        "{}: the matrix is {} x {}, but the model has {} features; give one column for each", path,
        matrix.shape.rows, matrix.shape.cols, request.features);
  }
  LabelledData data;
  data.name = path;
  data.features = matrix.load();
  data.guesses.push_back(fmt::format("{}: a matrix file", path));
  return data;
}

LabelledData read_any_format(const std::string& path, const ReadRequest& request) {
  const Bytes content = map_file(path);
  LabelledData data;
  if (is_matrix_file(content)) {
    data = read_matrix(path, content, request);
  } else {
    const TextFile file = open_text(path, as_text(content));
    if (!is_libsvm(file.text, request)) return read_table(file, request);
    refuse_table_options(path, request.options, "a LIBSVM file");
    data = read_libsvm(file, request);
  }
  read_labels_file(request.options.labels, {}, data);
  read_weights_file(request.options.weights, {}, data);
  return data;
}

LabelledData read_data(const std::string& path, const ReadRequest& request) {
  LabelledData data = read_any_format(path, request);
  const Shape& shape = data.features->shape();
  if (shape.rows > max_dimension) {
    fail<InputError>("{}: {} rows are above the limit of {}; split the file", path, shape.rows,
                     max_dimension);
  }
  if (request.training() && (shape.rows == 0 || shape.cols == 0)) {
    fail<InputError>("{}: there are no {} to train on; check what wrote the file", path,
                     shape.rows == 0 ? "rows" : "features");
  }
  if (!data.weights.empty() && std::ranges::max(data.weights) == 0) {
    fail<InputError>("{}: every weight is 0; give some row a positive weight", path);
  }
  return data;
}

}  // namespace

LabelledData read_training_data(const std::string& path, const ReadOptions& options) {
  return read_data(path, {options});
}

LabelledData read_data_like(const std::string& path, const ReadOptions& options,
                            const DataLayout& layout, std::size_t features) {
  return read_data(path, {options, &layout, features});
}

}  // namespace firstk
