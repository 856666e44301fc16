#include "lib/model/predict.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"
#include "lib/matrix/reductions.h"
#include "lib/model/classes.h"
#include "lib/model/linear_pass.h"
#include "lib/model/loss.h"
#include "lib/model/model_check.h"
#include "lib/model/scorer.h"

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
  if (function_of(model.loss).scores_each_class() && !data.offsets.empty())
    fail<InputError>("a softmax model takes no @offset or @exposure; leave it out");
}

RowMajor scores_of(const RowMajor& parameters, const std::string& name, std::size_t first_row,
                   const Block& piece) {
  RowMajor all(static_cast<Eigen::Index>(piece.rows), parameters.rows());
  const auto keep = [&](std::size_t row, std::span<double> scores) {
    if (!std::all_of(scores.begin(), scores.end(), [](double z) { return std::isfinite(z); })) {
      refuse_non_finite(name, first_row, piece);
      fail<InputError>("the score of row {} of {} overflows; check its values", first_row + row + 1,
                       name);
    }
    std::copy(scores.begin(), scores.end(), row_of(all, row).begin());
  };
  linear_pass(piece, {parameters.data(), static_cast<std::size_t>(parameters.size())},
              row_by_row(keep), {});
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

PlainVector means_of(const LossFunction& function, const RowMajor& scores, const std::string& name,
                     std::size_t first_row) {
  PlainVector means = scores.col(0);
  for (Eigen::Index i = 0; function.has_log_link() && i < means.size(); ++i) {
    means(i) = std::exp(means(i));
    if (std::isinf(means(i)))
      fail<InputError>("the mean of row {} of {} overflows; check its values", first_row + i + 1,
                       name);
  }
  return means;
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

}  // namespace

std::optional<Metrics> predict_in_pieces(const Model& model, const LabelledData& data,
                                         const std::function<void(const Prediction&)>& visit) {
  check_fit(model, data);
  const LossFunction& function = function_of(model.loss);
  RowMajor parameters(model.weights.rows(), model.weights.cols() + 1);
  parameters.leftCols(model.weights.cols()) = model.weights;
  parameters.rightCols(1) = model.intercept;
  Scorer scorer(model, data);
  const bool has_labels = !data.labels.values.empty();
  const auto predict_piece = [&](std::size_t first_row, const Block& piece) {
    RowMajor scores = scores_of(parameters, data.name, first_row, piece);
    for (std::size_t row = 0; !data.offsets.empty() && row < piece.rows; ++row)
      row_of(scores, row)[0] += data.offsets[first_row + row];
    Prediction prediction;
    prediction.scores = scores;
    if (!function.has_classes())
      prediction.means = means_of(function, scores, data.name, first_row);
    if (function.has_classes()) prediction.classes = classes_of(scores);
    if (function.gives_probabilities) prediction.probabilities = probabilities_of(scores);
    for (std::size_t row = 0; has_labels && row < piece.rows; ++row)
      scorer.add(first_row + row, row_of(scores, row),
                 function.has_classes() ? prediction.classes[row] : 0);
    visit(prediction);
  };
  // A row may have far more scores than features.
  const std::size_t height =
      1 + ((std::size_t{1} << 17U) / static_cast<std::size_t>(parameters.rows()));
  data.features->for_each_piece([&](std::size_t first_row, const Block& piece) {
    for (std::size_t top = 0; top < piece.rows; top += height)
      predict_piece(first_row + top, piece.slice({top, std::min(piece.rows, top + height)}));
  });
  return has_labels ? std::optional(scorer.metrics()) : std::nullopt;
}

Prediction predict(const Model& model, const LabelledData& data) {
  check_fit(model, data);
  const auto rows = static_cast<Eigen::Index>(data.features->shape().rows);
  Prediction all;
  all.scores.resize(rows, model.weights.rows());
  if (function_of(model.loss).gives_probabilities)
    all.probabilities.resize(rows, std::max<Eigen::Index>(2, model.weights.rows()));
  if (!function_of(model.loss).has_classes()) all.means.resize(rows);
  Eigen::Index next = 0;
  all.metrics = predict_in_pieces(model, data, [&](const Prediction& piece) {
    const Eigen::Index count = piece.scores.rows();
    all.scores.middleRows(next, count) = piece.scores;
    if (piece.probabilities.size() > 0)
      all.probabilities.middleRows(next, count) = piece.probabilities;
    if (piece.means.size() > 0) all.means.segment(next, count) = piece.means;
    all.classes.insert(all.classes.end(), piece.classes.begin(), piece.classes.end());
    next += count;
  });
  return all;
}

}  // namespace firstk
