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

/// Sums the errors of the rows that have labels.
class Scorer {
 public:
  Scorer(const Model& model, const LabelledData& data)
      : function_(function_of(model.loss)),
        data_(data),
        finder_(data.labels, model.classes),
        names_(model.classes) {
    // Classes that differ only in how an accent is encoded are one to a reader of the file.
    for (std::string& name : names_) name = normalized(name);
  }

  /// `predicted` is the row's class, for a classifier. The scores are overwritten.
  void add(std::size_t row, std::span<double> scores, std::size_t predicted) {
    const double label = data_.labels.values[row];
    if (std::isnan(label)) return;
    ++metrics_.rows;
    const double weight = data_.weights.empty() ? 1 : data_.weights[row];
    weight_ += weight;
    if (!function_.has_classes()) {
      const double error = scores[0] - number_of(data_.labels, label);
      loss_ += weight * (error * error);
      return;
    }
    const std::size_t truth = finder_.find(label);
    if (truth == names_.size()) {
      ++metrics_.unknown_labels;
    } else if (names_[truth] == names_[predicted]) {
      right_ += weight;
    }
    const auto index = static_cast<double>(truth);
    loss_ += weight * function_.value_and_slopes(
                          function_.scores_each_class() ? index : (2 * index) - 1, scores);
  }

  [[nodiscard]] Metrics metrics() const {
    Metrics metrics = metrics_;
    if (weight_ == 0) return metrics;
    if (function_.has_classes()) metrics.accuracy = right_ / weight_;
    if (!function_.has_classes()) metrics.rmse = std::sqrt(loss_ / weight_);
    if (function_.gives_probabilities && metrics.unknown_labels == 0)
      metrics.log_loss = loss_ / weight_;
    return metrics;
  }

 private:
  const LossFunction& function_;
  const LabelledData& data_;
  ClassFinder finder_;
  std::vector<std::string> names_;
  Metrics metrics_;
  double weight_ = 0;
  double right_ = 0;
  double loss_ = 0;
};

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
    Prediction prediction;
    prediction.scores = scores;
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
  Eigen::Index next = 0;
  all.metrics = predict_in_pieces(model, data, [&](const Prediction& piece) {
    const Eigen::Index count = piece.scores.rows();
    all.scores.middleRows(next, count) = piece.scores;
    if (piece.probabilities.size() > 0)
      all.probabilities.middleRows(next, count) = piece.probabilities;
    all.classes.insert(all.classes.end(), piece.classes.begin(), piece.classes.end());
    next += count;
  });
  return all;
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
