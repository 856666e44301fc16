#include "firstk/dataset.h"

#include <cmath>

#include "lib/base/fail.h"
#include "lib/base/input_watch.h"
#include "lib/model/predict.h"
#include "master/api/dataset_content.h"
#include "master/api/matrix_data.h"

namespace firstk {
namespace {

std::vector<double> checked(const Eigen::VectorXd& numbers, std::size_t rows, std::string_view what,
                            double least) {
  if (numbers.size() != 0 && std::cmp_not_equal(numbers.size(), rows)) {
    fail<InputError>("there are {} {}s for {} rows; give one for each row", numbers.size(), what,
                     rows);
  }
  for (Eigen::Index row = 0; row < numbers.size(); ++row) {
    if (std::isfinite(numbers(row)) && numbers(row) >= least) continue;
    fail<InputError>("the {} of row {} (counting from 1) is {}; replace it, or leave the row out",
                     what, row + 1,
                     std::isnan(numbers(row)) ? "NaN" : fmt::format("{}", numbers(row)));
  }
  return {numbers.begin(), numbers.end()};
}

LabelledData labelled(const detail::MatrixData& features, const Eigen::VectorXd& labels,
                      const Eigen::VectorXd& weights, const Eigen::VectorXd& offsets) {
  LabelledData data;
  data.name = "the data";
  data.features = factor_of(features, data.name).source;
  data.labels.values = checked(labels, features.rows, "label", -HUGE_VAL);
  data.weights = checked(weights, features.rows, "weight", 0);
  data.offsets = checked(offsets, features.rows, "offset", -HUGE_VAL);
  return data;
}

}  // namespace

Dataset::Dataset(const detail::MatrixData& features, const Eigen::VectorXd& labels,
                 const Eigen::VectorXd& weights, const Eigen::VectorXd& offsets)
    : Dataset(labelled(features, labels, weights, offsets)) {}

Dataset::Dataset(LabelledData data)
    : data_(std::make_shared<const LabelledData>(std::move(data))) {}

Dataset Dataset::read(const std::string& path, const ReadOptions& options) {
  return Dataset(with_unchanged_inputs([&] { return read_training_data(path, options); }));
}

Dataset Dataset::read_for(const Model& model, const std::string& path, const ReadOptions& options) {
  const auto features = static_cast<std::size_t>(model.weights.cols());
  return Dataset(
      with_unchanged_inputs([&] { return read_data_like(path, options, model.layout, features); }));
}

Eigen::Index Dataset::rows() const {
  return static_cast<Eigen::Index>(data_->features->shape().rows);
}

Eigen::Index Dataset::features() const {
  return static_cast<Eigen::Index>(data_->features->shape().cols);
}

const std::vector<std::string>& Dataset::warnings() const { return data_->warnings; }

const LabelledData& content_of(const Dataset& data) { return *data.data_; }

Prediction predict(const Model& model, const Dataset& data) {
  return with_unchanged_inputs([&] { return predict(model, content_of(data)); });
}

}  // namespace firstk
