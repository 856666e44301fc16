#include "lib/model/predict.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/io/common/text.h"
#include "lib/matrix/reductions.h"
#include "lib/model/classes.h"
#include "lib/model/linear_pass.h"
#include "lib/model/loss.h"
#include "lib/model/model_check.h"

namespace firstk {
namespace {

using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

std::span<double> row_of(RowMajor& matrix, Eigen::Index row) {
  return {matrix.row(row).data(), static_cast<std::size_t>(matrix.cols())};
}

void check_fit(const Model& model, const LabelledData& data) {
  check_consistency(model);
  if (model.loss == Loss::custom) {
    fail<InputError>("only your own code knows what the model '{}' predicts; use its weights there",
                     model.name);
  }
  if (std::cmp_not_equal(data.features->shape().cols, model.weights.cols())) {
    fail<InputError>(
        "{} has {} features, and the model has {}; give it the columns it was trained on",
        data.name, data.features->shape().cols, model.weights.cols());
  }
  if (!function_of(model.loss).has_classes() && !are_numbers(data.labels)) {
    fail<InputError>("the labels of {} are text, and the model predicts numbers; check @label",
                     data.name);
  }
}

RowMajor scores_of(const Model& model, const LabelledData& data) {
  RowMajor parameters(model.weights.rows(), model.weights.cols() + 1);
  parameters.leftCols(model.weights.cols()) = model.weights;
  parameters.rightCols(1) = model.intercept;
  RowMajor all(static_cast<Eigen::Index>(data.features->shape().rows), parameters.rows());
  data.features->for_each_piece([&](std::size_t first_row, const Block& piece) {
    const auto keep = [&](std::size_t row, std::span<double> scores) {
      if (!std::all_of(scores.begin(), scores.end(), [](double z) { return std::isfinite(z); })) {
        refuse_non_finite(data.name, first_row, piece);
        fail<InputError>("the score of row {} of {} overflows; check its values",
                         first_row + row + 1, data.name);
      }
      std::copy(scores.begin(), scores.end(), row_of(all, first_row + row).begin());
    };
    linear_pass(piece, {parameters.data(), static_cast<std::size_t>(parameters.size())}, keep, {});
  });
  return all;
}

std::vector<std::size_t> classes_of(const RowMajor& scores) {
  std::vector<std::size_t> classes(static_cast<std::size_t>(scores.rows()));
  for (Eigen::Index i = 0; i < scores.rows(); ++i) {
    Eigen::Index best = scores(i, 0) > 0 ? 1 : 0;
    if (scores.cols() > 1) scores.row(i).maxCoeff(&best);
    classes[i] = static_cast<std::size_t>(best);
  }
  return classes;
}

PlainMatrix probabilities_of(RowMajor scores) {
  if (scores.cols() > 1) {
    for (Eigen::Index i = 0; i < scores.rows(); ++i) softmax(row_of(scores, i));
    return scores;
  }
  PlainMatrix both(scores.rows(), 2);
  for (Eigen::Index i = 0; i < scores.rows(); ++i) {
    both(i, 0) = sigmoid(-scores(i, 0));
    both(i, 1) = sigmoid(scores(i, 0));
  }
  return both;
}

Metrics measure(const Model& model, const LabelledData& data, RowMajor scores,
                const std::vector<std::size_t>& predicted) {
  const LossFunction& function = function_of(model.loss);
  const bool classifier = function.has_classes();
  const std::vector<std::size_t> truth =
      classifier ? find_classes(data.labels, model.classes) : std::vector<std::size_t>();
  // Classes that differ only in how an accent is encoded are one to a reader of the file.
  std::vector<std::string> class_names = model.classes;
  for (std::string& name : class_names) name = normalized(name);
  Metrics metrics;
  double total_weight = 0;
  double right = 0;
  double loss = 0;
  for (std::size_t i = 0; i < data.labels.values.size(); ++i) {
    double label = data.labels.values[i];
    if (std::isnan(label)) continue;
    ++metrics.rows;
    const double weight = data.weights.empty() ? 1 : data.weights[i];
    total_weight += weight;
    if (classifier) {
      if (truth[i] == model.classes.size()) {
        ++metrics.unknown_labels;
      } else if (class_names[truth[i]] == class_names[predicted[i]]) {
        right += weight;
      }
      label = static_cast<double>(truth[i]);
      if (!function.scores_each_class()) label = (2 * label) - 1;
      loss += weight * function.value_and_slopes(label, row_of(scores, i));
    } else {
      const double error = row_of(scores, i)[0] - number_of(data.labels, label);
      loss += weight * (error * error);
    }
  }
  if (total_weight == 0) return metrics;
  if (classifier) metrics.accuracy = right / total_weight;
  if (!classifier) metrics.rmse = std::sqrt(loss / total_weight);
  if (function.gives_probabilities && metrics.unknown_labels == 0) {
    metrics.log_loss = loss / total_weight;
  }
  return metrics;
}

}  // namespace

Prediction predict(const Model& model, const LabelledData& data) {
  check_fit(model, data);
  RowMajor scores = scores_of(model, data);
  Prediction prediction;
  prediction.scores = scores;
  if (function_of(model.loss).has_classes()) prediction.classes = classes_of(scores);
  if (function_of(model.loss).gives_probabilities) {
    prediction.probabilities = probabilities_of(scores);
  }
  if (!data.labels.values.empty()) {
    prediction.metrics = measure(model, data, std::move(scores), prediction.classes);
  }
  return prediction;
}

std::string Metrics::text() const {
  std::string line;
  for (const auto& [name, value] : {std::pair("accuracy", accuracy),
                                    std::pair("log loss", log_loss), std::pair("RMSE", rmse)}) {
    if (value) line += fmt::format("{}{} {:.6g}", line.empty() ? "" : ", ", name, *value);
  }
  return line.empty() ? "no row has any weight" : line;
}

}  // namespace firstk
